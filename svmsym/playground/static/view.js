// The part of the plane that the board shows: its centre, and its width.

export const SHAPE = 3 / 4; // the board's height over its width
const [NARROWEST, WIDEST] = [1e-4, 5e6];
const ROOM = 0.7; // the share of the board that fitted points fill

export const zoomed = ([x, y, width], factor) => [
  x,
  y,
  Number(Math.min(Math.max(width / factor, NARROWEST), WIDEST).toPrecision(12)),
];

export function fitted(points) {
  const ends = [0, 1].map((axis) => {
    const values = points.length ? points.map((point) => point[axis]) : [-4, 4];
    return [Math.min(...values), Math.max(...values)];
  });
  const [across, up] = ends.map(([low, high]) => high - low);
  const needed = Math.max(across, up / SHAPE);
  // Whole points of a textbook's example get some room to move in. Small data fill the board.
  const width = needed < 1 && needed > 0 ? needed : Math.max(needed, 4);
  return zoomed([...ends.map(([low, high]) => (low + high) / 2), width], ROOM);
}

// The two ends of each axis.
export const windowOf = ([x, y, width]) => [
  [x - width / 2, x + width / 2],
  [y - (SHAPE * width) / 2, y + (SHAPE * width) / 2],
];
