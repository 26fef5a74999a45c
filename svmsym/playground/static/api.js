// Requests to the server. A reply is the job's result, or {error} with a sentence for the user.

export async function ask(job, request, signal) {
  try {
    const response = await fetch(`api/${job}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
      signal,
    });
    return response.ok ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "The server does not answer. Is svmsym playground still running?" };
  }
}

const PATIENCE = 1000; // milliseconds for which a newer request waits, and after which a reply is late

// Keeps one part of the page up to date. One request runs at a time, and of those that are made
// meanwhile only the newest is sent.
export class Channel {
  #job;
  #show;
  #late;
  #wanted = null; // as JSON
  #shown = null; // the request that #reply answers, unless another has been sent since
  #reply;
  #running = null;
  #timer;
  #deadline;

  // show(reply, isNewest) gets each reply that was not dropped. late() is called if one is slow.
  constructor(job, show, late = () => {}) {
    this.#job = job;
    this.#show = show;
    this.#late = late;
  }

  get isBehind() {
    return this.#wanted !== null && this.#wanted !== this.#shown;
  }

  // The request is sent once it has stood for `pause` milliseconds. If it is the last one that was
  // answered, as after a typo that is deleted at once, that reply is shown again.
  want(request, pause = 0) {
    const wanted = JSON.stringify(request);
    if (wanted === this.#wanted) return;
    this.#wanted = wanted;
    clearTimeout(this.#timer);
    this.#timer = null;
    const showAgain = () => wanted === this.#wanted && this.#show(this.#reply, true);
    if (!this.isBehind) queueMicrotask(showAgain);
    else if (pause) this.#timer = setTimeout(() => this.#send(), pause);
    else this.#send();
  }

  // The reply on show answers this request as well.
  answered(request) {
    this.#wanted = this.#shown = JSON.stringify(request);
  }

  drop() {
    clearTimeout(this.#timer);
    this.#wanted = this.#timer = null;
    this.#running?.abort();
  }

  async #send() {
    const sent = this.#wanted;
    let running = this.#running;
    this.#timer = null;
    if (running) return void (this.#deadline ??= setTimeout(() => running.abort(), PATIENCE));
    if (!this.isBehind) return;
    running = this.#running = new AbortController();
    this.#shown = null;
    const lateness = setTimeout(this.#late, PATIENCE);
    const reply = await ask(this.#job, JSON.parse(sent), running.signal);
    clearTimeout(lateness);
    clearTimeout(this.#deadline);
    this.#running = this.#deadline = null;
    if (!running.signal.aborted) [this.#shown, this.#reply] = [sent, reply];
    if (!this.#timer) this.#send();
    if (!running.signal.aborted) this.#show(reply, sent === this.#wanted);
  }
}
