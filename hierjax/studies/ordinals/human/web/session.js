// A participant's order and answers, and where they are kept.
//
// A record is {code, revision, answers, showings}, and an answer [position, ms, showings].
// Each change goes to localStorage, which outlives the tab, and to the tab's history entry, which
// survives a reload even where storage is blocked or full. The higher revision is the truth.

const STORE = `hierjax/${STUDY.key}/`;
const TOTAL = STUDY.items.length;

// The same as `_hash` and `order` in trials.py.
function hash(text) {
  let value = 0x811c9dc5;
  for (const letter of text) value = Math.imul(value ^ letter.charCodeAt(0), 0x01000193);
  for (const factor of [0x85ebca6b, 0xc2b2ae35]) value = Math.imul(value ^ (value >>> 16), factor);
  return value >>> 0;
}

function order(code) {
  const rank = (item) => hash(`${STUDY.fixed.experiment}/${STUDY.fixed.seed}/${code}/${item}`);
  return STUDY.items.map((_, index) => index + 1).sort((a, b) => rank(a) - rank(b));
}

// Browsers throw when storage is blocked or full, or when history is written too often.
function attempt(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

function store(key, value) {
  return attempt(() => (localStorage.setItem(key, value), true), false);
}

function storageWorks() {
  const works = store("hierjax/probe", "");
  attempt(() => localStorage.removeItem("hierjax/probe"));
  return works;
}

function savedCodes() {
  const keys = attempt(() => Object.keys(localStorage), []).filter((key) => key.startsWith(STORE));
  return keys.map((key) => key.slice(STORE.length)).sort();
}

// The stored record; null if there is none; false if it is damaged.
function stored(code) {
  const text = attempt(() => localStorage.getItem(STORE + code), null);
  if (text === null) return null;
  const record = attempt(() => JSON.parse(text), null);
  return record?.code === code && Array.isArray(record.answers) && record;
}

class Session {
  constructor(record) {
    this.record = record;
    this.order = order(record.code);
    this.exported = 0;
    this.refresh();
    this.isStored = stored(record.code)?.revision === this.record.revision;
    this.remember(this.record);
  }

  static open(code) {
    return new Session(stored(code) ?? { code, revision: 0, answers: [], showings: 0 });
  }

  static afterReload() {
    return history.state?.key === STUDY.key ? new Session(history.state.record) : null;
  }

  get done() {
    return this.record.answers.length;
  }

  // Whether closing the tab would lose answers.
  get isAtRisk() {
    return !this.isStored && this.exported < this.done;
  }

  // Takes over what another tab has saved since, and says whether there was anything.
  refresh() {
    const other = stored(this.record.code);
    const isNewer = Boolean(other) && other.revision > this.record.revision;
    if (isNewer) Object.assign(this, { record: other, isStored: true });
    return isNewer;
  }

  nextItem() {
    this.record.showings += 1;
    this.save();
    return STUDY.items[this.order[this.done] - 1];
  }

  answer(position, milliseconds) {
    this.record.answers.push([position, Math.round(milliseconds), this.record.showings]);
    this.record.showings = 0;
    this.save();
  }

  save() {
    this.record.revision += 1;
    this.isStored = store(STORE + this.record.code, JSON.stringify(this.record));
    this.remember(this.record);
  }

  remember(record) {
    attempt(() => history.replaceState(record && { key: STUDY.key, record }, ""));
  }

  // No cell can hold a delimiter or a quotation mark, so none needs quoting.
  csv() {
    const participant = STUDY.prefix + this.record.code;
    const rows = this.record.answers.map(([response, rt_ms, showings], index) => {
      const item = this.order[index];
      const own = { participant, trial: index + 1, item, response, rt_ms, showings };
      const cells = { ...STUDY.fixed, ...STUDY.items[item - 1], ...own };
      return STUDY.columns.map((column) => cells[column]);
    });
    return [STUDY.columns, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
  }
}
