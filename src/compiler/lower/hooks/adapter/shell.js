// Reads a line of POSIX shell as the simple commands that it can run, at any depth.

import { homeFolder } from "./plan.js";

/**
 * @typedef {object} Word
 * @property {string} raw As it is written.
 * @property {string} text Without its quotes. A variable or a nested command stays as it is written.
 * @property {string} gap What stands between it and the word before.
 * @property {boolean} isComputed It has a variable other than `$HOME`, or a nested command.
 * @property {boolean} hasGlob
 *
 * @typedef {{operator: string, target: Word}} Redirect
 * @typedef {{words: Word[], redirects: Redirect[]}} Part A simple command, without the keywords in front of it.
 *
 * @typedef {object} Line
 * @property {Part[]} parts
 * @property {string} [oddity] The first form in it that Claude Code approves by no rule.
 */

const OPERATOR = /;;&?|;&|&&|\|\||\|&|[;|]|&(?!>)/y;
const REDIRECT = /(?:\d*|&)(<<<|<<-?|>>|>\||[<>]&|<>|[<>])(?![(<>])/y;
/** The usual way to hand a program a text of several lines. */
const QUOTED_TEXT = /\$\(cat <<'(\w+)'\n((?:(?!\1).*\n)*)\1\n[ \t]*\)/y;

/** How each keyword changes the number of open blocks. */
const KEYWORDS = new Map([["if", 1], ["then", 0], ["elif", 0], ["else", 0], ["fi", -1], ["while", 0], ["until", 0], ["do", 1], ["done", -1], ["{", 1], ["}", -1], ["!", 0], ["coproc", 0]]);

/**
 * Throws on what it cannot read.
 * @type {(text: string) => Line}
 */
export function parseLine(text) {
  /** @type {Line} */
  const line = { parts: [] };
  new Scanner(text, line).list(false);
  return line;
}

/**
 * Claude Code also takes braces inside quotes for choices, unless the whole word is quoted.
 * @type {(raw: string) => boolean}
 */
function hasBraceChoices(raw) {
  const inner = raw.includes("{") ? raw.slice(raw.indexOf("{"), Math.max(0, raw.lastIndexOf("}"))) : "";
  return /,|\.\./.test(inner) && !/^('[^']*'|"(\\.|[^"\\])*"|"\$\(cat <<'.*)$/s.test(raw);
}

/** One list of commands, while it is read. */
class List {
  /** @type {Part} */
  part = { words: [], redirects: [] };
  openBlocks = 0;
  openCases = 0;
  /** The next words are the patterns of a `case`. */
  isAtPattern = false;
  /** A block or a group has just ended, and stands for the part. */
  isAfterBlock = false;
  /** An `&&`, `||` or `|` waits for its right side. */
  isUnfinished = false;

  /** Between `[[` and `]]`, operators compare and start nothing. */
  isInTest() {
    const { words } = this.part;
    return words[0]?.raw === "[[" && words.at(-1)?.raw !== "]]";
  }
}

class Scanner {
  at = 0;
  /** @type {Redirect[]} The here-documents whose text starts on the next line. */
  documents = [];

  constructor(/** @type {string} */ text, /** @type {Line} */ line) {
    this.text = text;
    this.line = line;
  }

  /** @param {RegExp} pattern */
  take(pattern) {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text);
    if (found) this.at = pattern.lastIndex;
    return found;
  }

  /** @param {string} form */
  odd(form) {
    this.line.oddity ??= form;
  }

  /** @param {boolean} isNested It ends at a `)`. */
  list(isNested) {
    const list = new List();
    for (;;) {
      const gap = this.take(/(?:[ \t]|\\\n)*(?:#[^\n]*)?/y)?.[0] ?? "";
      const next = this.text[this.at];
      if (next === undefined || (next === ")" && !list.isAtPattern && !list.isInTest())) break;
      if (this.documents.length > 0 && next !== "\n") this.odd("text after the start of a here-document");
      if (!this.punctuation(list) && !this.redirect(list)) this.addWord(list, this.word(gap));
    }
    this.endPart(list);
    const isClosed = Boolean(this.take(/\)/y));
    if (isClosed !== isNested || list.openBlocks !== 0 || list.openCases !== 0 || list.isUnfinished || (!isNested && this.documents.length > 0)) {
      throw new Error("it is not complete");
    }
  }

  /** @param {List} list */
  punctuation(list) {
    if (this.take(/\n/y)) {
      this.endPart(list);
      for (const document of this.documents.splice(0)) this.document(document);
    } else if (list.isInTest()) {
      return Boolean(this.take(/[&|()]+|[<>](?!\()/y));
    } else if (list.isAtPattern) {
      const sign = this.take(/[(|)]/y)?.[0];
      list.isAtPattern = sign !== ")";
      return Boolean(sign);
    } else if (this.take(/\([ \t]*\)/y)) {
      this.odd("a function");
      list.part.words = [];
    } else if (this.take(/\(/y)) {
      this.odd("a group in parentheses");
      if (this.text[this.at] === "(") this.bracketed("(", ")");
      else this.list(true);
      list.isAfterBlock = true;
      list.isUnfinished = false;
    } else {
      return this.operator(list);
    }
    return true;
  }

  /** @param {List} list */
  operator(list) {
    const operator = this.take(OPERATOR)?.[0];
    if (!operator) return false;
    list.isAtPattern = list.openCases > 0 && /^;./.test(operator);
    if (!this.endPart(list) && !list.isAtPattern) throw new Error(`nothing stands before \`${operator}\``);
    if (operator === "&") this.odd("`&`");
    list.isUnfinished = /^(&&|\|)/.test(operator);
    return true;
  }

  /**
   * Returns whether there was anything to end.
   * @param {List} list
   */
  endPart(list) {
    const { part, isAfterBlock } = list;
    list.part = { words: [], redirects: [] };
    list.isAfterBlock = false;
    if (part.words.length + part.redirects.length === 0) return isAfterBlock;
    list.isUnfinished = false;
    // The head of a loop runs nothing, but it sets a variable, and `PATH` is one.
    if (part.words[0]?.raw !== "for") this.line.parts.push(part);
    else if (!/^[a-z]+$/.test(part.words[1]?.raw ?? "") || /^(cd)?path$/.test(part.words[1].raw) || part.words[2]?.raw !== "in") this.odd("this kind of loop");
    return true;
  }

  /** @type {(list: List, word: Word) => void} */
  addWord(list, word) {
    const { words, redirects } = list.part;
    const depth = words.length + redirects.length === 0 ? KEYWORDS.get(word.raw) : undefined;
    if (word.raw === "esac" && words.length === 0 && list.openCases > 0) {
      Object.assign(list, { openCases: list.openCases - 1, isAtPattern: false, isAfterBlock: true });
    } else if (list.isAtPattern) {
      // A pattern runs nothing, apart from the commands nested in it.
    } else if (word.raw === "in" && words.length === 2 && words[0].raw === "case") {
      this.odd("`case`");
      Object.assign(list, { openCases: list.openCases + 1, isAtPattern: true, part: { words: [], redirects: [] } });
    } else if (word.raw === "{" && words[0]?.raw === "function") {
      this.odd("a function");
      Object.assign(list, { openBlocks: list.openBlocks + 1, part: { words: [], redirects: [] } });
    } else if (depth !== undefined) {
      if (word.raw === "{" || word.raw === "coproc") this.odd(`\`${word.raw}\``);
      list.openBlocks += depth;
      list.isAfterBlock = depth < 0;
    } else {
      if (redirects.length > 0 || list.isAfterBlock) this.odd("a word after a redirection or a block");
      words.push(word);
    }
  }

  /** @param {List} list */
  redirect(list) {
    const operator = this.take(REDIRECT)?.[1];
    if (!operator) return false;
    const redirect = { operator, target: this.word(this.take(/[ \t]*/y)?.[0] ?? "") };
    if (operator === "<<" || operator === "<<-") this.documents.push(redirect);
    list.part.redirects.push(redirect);
    return true;
  }

  /** @param {Redirect} document */
  document({ operator, target }) {
    let body = "";
    for (;;) {
      if (this.at >= this.text.length) throw new Error("a here-document has no end");
      const row = this.take(/([^\n]*)\n?/y)?.[1] ?? "";
      if ((operator === "<<-" ? row.replace(/^\t+/, "") : row) === target.text) break;
      body += `${row}\n`;
    }
    if (target.raw !== target.text) return;
    this.odd("a here-document whose end marker has no quotes");
    const inner = new Scanner(body, this.line);
    while (inner.at < body.length) inner.skip();
  }

  /** @type {(gap: string) => Word} */
  word(gap) {
    const start = this.at;
    const word = { raw: "", text: "", gap, isComputed: false, hasGlob: false };
    while (this.piece(word));
    word.raw = this.text.slice(start, this.at);
    if (!word.raw) throw new Error("a word is missing");
    if (hasBraceChoices(word.raw)) this.odd("brace expansion");
    if (/^=.|~\[/.test(word.raw)) this.odd("a form that zsh expands");
    return word;
  }

  /**
   * Adds the next piece of a word, if it has one more.
   * @type {(word: Word) => boolean}
   */
  piece(word) {
    const plain = this.take(/[^ \t\n;&|<>()'"\\$`]+/y)?.[0];
    const literal = plain ?? this.take(/'([^']*)'/y)?.[1] ?? this.take(/\\(.)/sy)?.[1].replace("\n", "");
    if (literal !== undefined) {
      word.hasGlob ||= /[*?[]/.test(plain ?? "");
      this.addText(word, literal);
    } else if (this.take(/"/y)) {
      this.quoted(word);
    } else if (/^['\\]/.test(this.text[this.at] ?? "")) {
      throw new Error("a quote has no end");
    } else if (this.take(/\$'(?:\\.|[^'\\])*'/sy)) {
      word.isComputed = true;
      this.odd("text with escape codes");
    } else if (word.text.endsWith("=") && this.take(/\(/y)) {
      this.odd("an array");
      this.bracketed("(", ")", 1);
    } else if (this.take(/[<>]\(/y)) {
      word.isComputed = true;
      this.odd("a nested command");
      this.list(true);
    } else {
      return this.expansion(word, false);
    }
    return true;
  }

  /** @type {(word: Word, text: string) => void} */
  addText(word, text) {
    if (/\n\s*#/.test(text)) this.odd("a line with `#` inside quotes");
    word.text += text;
  }

  /** @param {Word} word */
  quoted(word) {
    while (!this.take(/"/y)) {
      const document = this.take(QUOTED_TEXT)?.[2];
      const literal = document === undefined ? (this.take(/\\([$`"\\])/y)?.[1] ?? this.take(/[^"\\$`]+|\\|\$(?=["\s])/y)?.[0]) : undefined;
      if (document !== undefined) word.text += document.replace(/\n+$/, "");
      else if (literal !== undefined) this.addText(word, literal);
      else if (!this.expansion(word, true)) throw new Error("a quote has no end");
    }
  }

  /**
   * Adds a variable or a nested command, if one comes next.
   * @type {(word: Word, isQuoted: boolean) => boolean}
   */
  expansion(word, isQuoted) {
    const start = this.at;
    // Inside a quoted phrase, a command's output can become neither an option nor more words.
    const isInPhrase = isQuoted && /^[^-].* /s.test(word.text);
    const backticks = this.take(/`((?:\\.|[^`\\])*)`/sy)?.[1];
    if (backticks !== undefined) {
      new Scanner(backticks.replace(/\\([$`\\])/g, "$1"), this.line).list(false);
      if (!isInPhrase || backticks.includes("\\")) this.odd("a nested command");
    } else if (this.take(/\$\((?!\()/y)) {
      this.list(true);
      if (!isInPhrase) this.odd("a nested command");
    } else if (this.take(/\$HOME(?![\w[:])/y)) {
      word.text += "$HOME";
      if (!isQuoted && /[\s*?[]/.test(homeFolder())) this.odd("`$HOME` without quotes");
      return true;
    } else if (this.take(/\$/y)) {
      if (this.text[this.at] === "(") this.bracketed("(", ")", 0);
      else if (this.text[this.at] === "{") this.bracketed("{", "}", 0);
      else this.take(/\w+|[@*#?$!-]/y);
      this.odd("a variable");
    } else if (this.text[this.at] === "`") {
      throw new Error("a quote has no end");
    } else {
      return false;
    }
    word.isComputed = true;
    word.text += this.text.slice(start, this.at);
    return true;
  }

  /**
   * Passes over arithmetic, an array or a `${…}`, of which only the nested commands matter.
   * @type {(open: string, close: string, depth?: number) => void}
   */
  bracketed(open, close, depth = 1) {
    do {
      const next = this.text[this.at];
      if (next === undefined) throw new Error(`a \`${close}\` is missing`);
      if (next === open) depth++;
      if (next === close) depth--;
      this.skip();
    } while (depth > 0);
  }

  /** Passes over one character, or one variable or nested command. */
  skip() {
    const unused = { raw: "", text: "", gap: "", isComputed: false, hasGlob: false };
    if (!this.expansion(unused, false)) this.take(/\\?./sy);
  }
}
