
// One participant's order and answers, and the file that holds them.

const TOTAL = STUDY.items.length;
// By a record's name, how many of its answers this tab has downloaded.
const downloaded = {};

// The same as `text_hash` and `order` in trials.py.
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

// Whether closing the tab would lose answers of this record.
function isAtRisk(name) {
  return unsaved[name]?.answers.length > (downloaded[name] ?? 0);
}

// No cell can hold a delimiter or a quotation mark, so none needs quoting.
function csv({ code, answers }, language) {
  const items = order(code);
  const rows = answers.map(([response, rt_ms, showings], index) => {
    const item = items[index];
    const own = { participant: STUDY.prefix + code, language, trial: index + 1, item };
    const cells = { ...STUDY.fixed, ...STUDY.items[item - 1], ...own, response, rt_ms, showings };
    return STUDY.columns.map((column) => cells[column]);
  });
  return [STUDY.columns, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
}

function download({ name, record, language = STUDY.fixed.language }) {
  const done = record.answers.length;
  const part = done < TOTAL ? `-${done}-of-${TOTAL}` : "";
  const link = document.createElement("a");
  link.download = `experiment${STUDY.fixed.experiment}-${record.code}${part}.csv`;
  link.href = URL.createObjectURL(new Blob([csv(record, language)], { type: "text/csv" }));
  link.click();
  downloaded[name] = done;
}

class Session {
  constructor(code) {
    const { experiment, seed } = STUDY.fixed;
    const blank = { code, experiment, seed, revision: 0, answers: [], showings: 0 };
    this.name = nameOf(code);
    this.record = { ...blank, ...readRecord(this.name) };
    this.order = order(code);
  }

  get done() {
    return this.record.answers.length;
  }

  get hasMovedToAnotherTab() {
    return readRecord(this.name)?.revision > this.record.revision;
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
    writeRecord(this.name, this.record);
  }
}
