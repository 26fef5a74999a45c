"""The signs, commands and words that are read, and what each stands for."""

from svmsym.language.functions import FUNCTIONS


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _each(table: dict[str, str]) -> dict[str, str]:
    """From a meaning and its spellings, parted by spaces, to the meaning of each spelling."""
    return {spelling: meaning for meaning, text in table.items() for spelling in text.split()}


_SMALL = words(
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma tau upsilon phi chi psi omega"
)
_LETTERS = dict(zip("αβγδεζηθικλμνξοπρστυφχψω", _SMALL, strict=True))
GREEK = {
    **_LETTERS,
    **{letter.upper(): name.capitalize() for letter, name in _LETTERS.items()},
    "ϵ": "epsilon",
    "ϕ": "phi",
}
GREEK_NAMES = frozenset(GREEK.values())
VARIANTS = {"ε": "varepsilon", "ϵ": "epsilon", "φ": "varphi", "ϕ": "phi"}

RELATIONS = _each(
    {
        "<=": r"<= =< ≤ ⩽ ≦ \le \leq \leqslant \leqq",
        ">=": r">= => ≥ ⩾ ≧ \ge \geq \geqslant \geqq",
        "==": "= ==",
        ":=": r":= ≔ ≡ ≜ \coloneqq \equiv \triangleq \doteq",
        "!=": r"!= ≠ \ne \neq",
        "<": r"< \lt",
        ">": r"> \gt",
        "<<": r"<< ⪯ ≼ \preceq \preccurlyeq",
        ">>": r">> ⪰ ≽ \succeq \succcurlyeq",
        "≺": r"≺ \prec",
        "≻": r"≻ \succ",
        "in": r"∈ \in",
    }
)
SIGNS = {
    **{spelling: ("relation", meaning) for spelling, meaning in RELATIONS.items()},
    **{
        spelling: (meaning.partition(" ")[0], meaning.partition(" ")[2])
        for spelling, meaning in _each(
            {
                "add +": "+",
                "add -": "-",
                "add ±": r"± +/- \pm",
                "times *": r"* \ast \star",
                "times ·": r"· @ \cdot \bullet \cdotp \centerdot",
                "times ×": r"× \times",
                "times /": r"/ \div",
                "times .*": r".* ∘ ⊙ \circ \odot",
                "times ∖": r"∖ \setminus \backslash",
                "sub _": r"_ \_",
                "sup ^": "^ **",
                "prime '": r"' \prime",
                "comma ,": ",",
                "colon :": r": \colon \mid",
                "stop ;": "; ? !",
                "stop .": ".",
                "dots ..": r"\dots \ldots \cdots \dotsc \dotsb \hdots",
                "open (": r"( \lparen",
                "close )": r") \rparen",
                "open [": r"[ \lbrack",
                "close ]": r"] \rbrack",
                "open {": r"\{ \lbrace",
                "close }": r"\} \rbrace",
                "open ⟨": r"⟨ \langle \lang",
                "close ⟩": r"⟩ \rangle \rang",
                "bar |": r"| \vert \lvert \rvert",
                "bar ‖": r"‖ \| \Vert \lVert \rVert \parallel",
                "function sum": r"∑ \sum",
                "root √": "√",
                "letter T": r"⊤ ⊺ \top \intercal",
                "letter l": r"\ell",
                "letter inf": r"∞ \infty",
                "letter ∂": r"∂ \partial",
                "letter ∇": r"∇ \nabla",
                "all all": r"∀ \forall",
                "and and": r"∧ \land \wedge \&",
                "arrow ->": r"-> → ⟶ \to \rightarrow \longrightarrow",
                "arrow =>": r"⇒ ⟹ ⇔ \Rightarrow \Longrightarrow \implies \iff \Leftrightarrow",
            }
        ).items()
    },
}
"""The kind and the text of the token for each sign."""

FUNCTION_WORDS = {name: name for name in FUNCTIONS} | _each(
    {
        "log": "ln",
        "trace": "tr Tr trace Trace",
        "diag": "diag Diag",
        "sum": "sum Sum SUM",
        "max": "Max MAX sup",
        "min": "Min MIN",
        "logdet": "logdet",
        "det": "det",
        "inv": "inv",
        "ones": "ones",
        "eye": "eye",
        "transpose": "transpose",
    }
)
MARK_WORDS = words("star hat bar tilde plus minus prime check")

PHRASES = {
    tuple(phrase.split()): meaning
    for meaning, phrases in {
        ("sense", "minimize"): "minimize|minimise|minimizes|minimises|minimizing|minimising|"
        "minimum of|minimum|argmin|arg min|arg minimize",
        ("sense", "maximize"): "maximize|maximise|maximizes|maximises|maximizing|maximising|"
        "maximum of|maximum|argmax|arg max|arg maximize",
        ("subject", "subject to"): "subject to|subjected to|subj . to|subj to|sub . to|such that|"
        "so that|s . t .|s . t|st .|st|s . to|under the constraints|under the constraint|"
        "under constraints|with constraints|with the constraints|with the constraint|constraints :",
        ("over", "over"): "over all|over|with respect to|w . r . t .|w . r . t|wrt .|wrt|find|"
        "with variables|with variable|with the variables|with the variable|in the variables|"
        "in the variable|variables are|variable is|variables :|unknowns are|unknowns :|"
        "with optimization variable|with optimization variables|with unknowns",
        ("all", "all"): "for all|forall|for each|for every|for any",
        ("all", "for"): "for",
        ("all", "if"): "if|when|whenever",
        ("where", "where"): "where|with|here|given|let",
        ("and", "and"): "and",
        ("predict", "predict"): "predict",
        ("relation", "in"): "in",
        ("relation", "range"): "in range",
        ("word", "nonnegative"): "non - negative|nonnegative|non - negativity|nonnegativity|"
        "non - negativity constraints|nonnegativity constraints|with nonnegative entries|"
        "with non - negative entries|with nonnegative coefficients|"
        "with non - negative coefficients",
        ("word", "semidefinite"): "semi - definite|semi definite|semidefinite|psd|p . s . d .",
        ("word", "definite"): "positive - definite|definite|spd",
        ("word", "class"): "positive class|positive example|positive examples|positive instances|"
        "positive samples|positive points|negative class|negative examples|negative instances|"
        "negative samples|negative points|positive and negative classes|"
        "positive and negative examples",
        ("word", "ones"): "all - ones|all ones|of ones|of all ones|of 1 s",
        ("word", "parameter"): "trade - off|hyper - parameter|user - defined|user - specified",
        ("word", "known"): "has full rank|has full row rank|has full column rank|of full rank|"
        "invertible|nonsingular",
        ("word", "of"): "of the ball|of the sphere|of the hypersphere",
        ("word", "positive"): "with positive entries|with positive coefficients",
        ("word", "real"): "real - valued|high - dimensional|higher - dimensional",
        ("word", "componentwise"): "componentwise|component - wise|elementwise|element - wise",
        ("word", "each"): "i - th|ith|j - th|jth|k - th|kth|n - th",
        ("word", "minimized"): "is minimized|is minimised|is minimal|is minimum",
        ("word", "maximized"): "is maximized|is maximised|is maximal|is maximum",
        ("word", "free"): "unrestricted in sign|unrestricted|unconstrained|free",
    }.items()
    for phrase in phrases.split("|")
}

PROPERTIES = words(
    "number numbers indicators "
    "positive nonnegative semidefinite definite symmetric ones identity matrix matrices vector "
    "vectors scalar scalars variable variables"
)
"""The words of a remark that say something of a name."""
DEFINITENESS = words("semidefinite definite")
SIGN_WORDS = (*words("positive nonnegative"), *DEFINITENESS)
"""The properties that bound a name, and so may never be passed over."""
EVERY_UNKNOWN = "variables"
"""The name that stands for "all variables" until the unknowns are settled."""
COPULAS = words("is are be being denotes denote represents represent")
QUANTITIES = words(
    "amount bias bound budget center centre coefficient constant cost costs degree distance error "
    "errors intercept loss margin mean measure offset penalty radius regularisation regularization "
    "residual return returns risk size slack strength target threshold tolerance tradeoff value "
    "violation weight weights width"
)
"""Words of prose that people also use as the name of a number."""
SMALL_TALK = QUANTITIES + words(
    "a all allow allowed also an appropriate as assets associated balances between both by called "
    "chosen class classes classification coefficients column componentwise consider constants "
    "constraint constraints control controlling controls corresponding covariance data decision "
    "define design dimension dimensional dimensions dual each either example examples expected "
    "feature features fixed following free function gram hyperparameter hyperparameters hyperplane "
    "index indices inequalities input inputs instance instances introduce its kernel known label "
    "labels lagrange linear map mapping measures misclassification model multiplier multipliers "
    "normal objective observations of optimisation optimization output outputs parameter "
    "parameters point points portfolio primal problem program quadratic real regression "
    "regulariser regularizer residuals respectively response sample samples separating set slacks "
    "solve some space strictly targets term that the their this to training tube tuning usual "
    "values violate violations we which"
)
"""Words that describe a name and cannot change the problem."""
UNREADABLE = words(
    "above below bounded equal equals exceed exceeds greater larger less smaller zero "
    "binary boolean diagonal except exists indefinite integer integers integral integrality least "
    "most negative nonpositive nonzero not orthogonal orthonormal otherwise probability rank "
    "simplex sparse unit unless discrete hundred hundreds thousand thousands million millions"
)
"""Words that would change the problem. They are refused even in a sentence that introduces it."""
DEMANDS = (*UNREADABLE, *SIGN_WORDS, *words("assuming constrained must provided restricted whole"))
"""With one of these, a request or a comment may add to the problem."""
REQUESTS = words(
    "any calculate can compute could derive determine explain form formulate give how please prove "
    "show sketch solve state thank thanks verify what why write"
)
"""The first words of a sentence that asks the reader for something."""
