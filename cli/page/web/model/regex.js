// POSIX extended regular expressions, with GNU's \w, \s and word boundaries, as the terminal takes
// them. The browser's own have another grammar, and can backtrack for hours; these take one step
// for each character.

/**
 * @typedef {(before: string, after: string) => boolean} Anchor Either is empty at an end.
 * @typedef {{set: RegExp} | {anchor: Anchor} | {all: Term[]} | {any: Term[]} |
 *     {term: Term, least: number, most: number}} Term
 *
 * It takes a character of `set`, or passes where `anchor` holds, or else passes freely.
 * @typedef {{set?: RegExp, anchor?: Anchor, next: number[]}} Step
 *
 * The steps that a text so far has reached, and where each next character leads.
 * @typedef {{steps: number[], before: string, onward: Map<string, Position | null>}} Position
 */

const MOST_STEPS = 5000;
const MOST_POSITIONS = 2000;
const ACCEPT = 0;
const REPETITION = /^([*+?])|^\{(\d*)(,?)(\d*)\}/;
/** A ] that comes first is one of the set. */
const BRACKET = /^\[(?:\^|(?!\^))(?:\]|(?!\]))(?:\[:\w+:\]|\[(?!:)|[^[\]])*\]/;
const WORD = /[\p{L}\p{N}_]/u;
/** @type {Record<string, string>} */
const CHARACTER_CLASSES = {
    alnum: "\\p{L}0-9", alpha: "\\p{L}", blank: " \\t", cntrl: "\\p{Cc}", digit: "0-9",
    graph: "!-~", lower: "\\p{Ll}", print: " -~", punct: "!-\\/:-@\\[-`\\{-~", space: "\\s",
    upper: "\\p{Lu}", xdigit: "0-9A-Fa-f",
};
/** @type {Record<string, Term>} */
const SPECIAL_TERMS = {
    ".": { set: /./su },
    "^": { anchor: (before) => before === "" },
    "$": { anchor: (_, after) => after === "" },
    "\\w": { set: WORD },
    "\\W": { set: /[^\p{L}\p{N}_]/u },
    "\\s": { set: /\s/ },
    "\\S": { set: /\S/ },
    "\\b": { anchor: (before, after) => WORD.test(before) !== WORD.test(after) },
    "\\B": { anchor: (before, after) => WORD.test(before) === WORD.test(after) },
    "\\<": { anchor: (before, after) => !WORD.test(before) && WORD.test(after) },
    "\\>": { anchor: (before, after) => WORD.test(before) && !WORD.test(after) },
};

/** @param {string} character */
function codeEscape(character) {
    return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** @param {string} bracket Such as [^a-z[:digit:]]. */
function bracketSet(bracket) {
    const negation = bracket[1] === "^" ? "^" : "";
    const items = bracket.slice(1 + negation.length, -1).replace(
        /\[:(\w+):\]|(.)(?:-(.))?/gsu,
        (_, name, from, to) => {
            if (name && !Object.hasOwn(CHARACTER_CLASSES, name))
                throw new SyntaxError(`no class ${name}`);
            return name ? CHARACTER_CLASSES[name] : `${codeEscape(from)}-${codeEscape(to ?? from)}`;
        },
    );
    return new RegExp(`[${negation}${items}]`, "u");
}

class RegexParser {
    #depth = 0;

    /** @param {string} text */
    constructor(text) {
        this.rest = text;
    }

    /** @param {RegExp} token It begins with ^. */
    #take(token) {
        const found = token.exec(this.rest);
        this.rest = this.rest.slice(found?.[0].length ?? 0);
        return found;
    }

    /** @returns {Term} */
    alternatives() {
        const any = [];
        do {
            const all = [];
            while (this.rest && this.rest[0] !== "|" && (this.rest[0] !== ")" || !this.#depth))
                all.push(this.#repetition());
            any.push({ all });
        } while (this.#take(/^\|/));
        return { any };
    }

    #repetition() {
        let term = this.#atom();
        for (let found; !("anchor" in term) && (found = this.#take(REPETITION));) {
            const [, sign, from, comma, to] = found;
            const least = sign ? Number(sign === "+") : Number(from);
            const bounded = comma ? Number(to || Infinity) : Number(from || NaN);
            const most = sign === "?" ? 1 : sign ? Infinity : bounded;
            if (!(least <= most))
                throw new SyntaxError("a bad count");
            term = { term, least, most };
        }
        return term;
    }

    /** @returns {Term} */
    #atom() {
        if (this.#take(/^\(/)) {
            this.#depth++;
            const group = this.alternatives();
            this.#depth--;
            if (!this.#take(/^\)/))
                throw new SyntaxError("an open group");
            return group;
        }
        const [bracket] = this.#take(BRACKET) ?? [];
        if (bracket)
            return { set: bracketSet(bracket) };
        const [token] = this.#take(/^\\[^1-9]|^[^\\[*+?{]/u) ?? [];
        if (!token)
            throw new SyntaxError(`a stray ${this.rest[0]}`);
        return SPECIAL_TERMS[token] ?? { set: new RegExp(codeEscape([...token].pop() ?? ""), "u") };
    }
}

/**
 * Thompson's construction, from the end backwards. Returns the step at which the term starts.
 * @param {Step[]} steps
 * @param {Term} term
 * @param {number} next
 * @returns {number}
 */
function addSteps(steps, term, next) {
    if (steps.length > MOST_STEPS)
        throw new SyntaxError("too many repetitions");
    if ("all" in term)
        return term.all.reduceRight((after, part) => addSteps(steps, part, after), next);
    if ("any" in term)
        return steps.push({ next: term.any.map((part) => addSteps(steps, part, next)) }) - 1;
    if (!("term" in term))
        return steps.push({ ...term, next: [next] }) - 1;
    let start = steps.push({ next: [next] }) - 1;
    if (term.most === Infinity)
        steps[start].next.push(addSteps(steps, term.term, start));
    for (let count = term.least; count < term.most && term.most !== Infinity; count++)
        start = steps.push({ next: [next, addSteps(steps, term.term, start)] }) - 1;
    for (let count = 0; count < term.least; count++)
        start = addSteps(steps, term.term, start);
    return start;
}

/**
 * Throws if the text is no regular expression, or refers back to a group.
 * @param {string} text
 * @returns {(subject: string) => boolean}
 */
export function compileRegex(text) {
    /** @type {Step[]} */
    const steps = [{ next: [] }];
    const first = addSteps(steps, new RegexParser(text).alternatives(), ACCEPT);
    /** @type {Map<string, Position>} */
    const known = new Map();

    /** @type {(reached: number[], before: string) => Position} */
    const positionOf = (reached, before) => {
        const key = `${before} ${reached}`;
        const position = known.get(key) ?? { steps: reached, before, onward: new Map() };
        if (known.size > MOST_POSITIONS)
            known.clear();
        known.set(key, position);
        return position;
    };

    /** @type {(position: Position, character: string) => Position | null} Null is a match. */
    const advance = (position, character) => {
        const open = new Set([first, ...position.steps]);
        const reached = [];
        for (const index of open) {
            const { set, anchor, next } = steps[index];
            if (set?.test(character))
                reached.push(next[0]);
            else if (!set && (anchor?.(position.before, character) ?? true))
                next.forEach((step) => open.add(step));
        }
        const kind = WORD.test(character) ? "a" : " ";
        return open.has(ACCEPT) ? null : positionOf([...new Set(reached)].sort(), kind);
    };

    return (subject) => {
        let position = positionOf([], "");
        for (const character of [...subject, ""]) {
            if (!position.onward.has(character))
                position.onward.set(character, advance(position, character));
            const next = position.onward.get(character);
            if (!next)
                return true;
            position = next;
        }
        return false;
    };
}
