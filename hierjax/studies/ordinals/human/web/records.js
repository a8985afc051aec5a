// The records of everyone who has taken part in this browser.
//
// A record is {code, experiment, seed, revision, answers, showings}, and an answer is
// [position, ms, showings]. Those of the first release lack `experiment` and `seed`.
// Its name in localStorage is hierjax/KEY/CODE, where KEY stands for one page's sentences.
// What localStorage refuses is kept in the tab's history entry, which survives a reload.

const PROBE = "hierjax/probe";
const unsaved = history.state?.unsaved ?? {};

// Browsers throw when storage is blocked or full, or when history is written too often.
function attempt(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

function store(name, value) {
  return attempt(() => (localStorage.setItem(name, value), true), false);
}

function rememberUnsaved() {
  attempt(() => history.replaceState({ unsaved }, ""));
}

function everythingIsSaved() {
  const works = store(PROBE, "");
  attempt(() => localStorage.removeItem(PROBE));
  return works && !Object.keys(unsaved).length;
}

function nameOf(code, key = STUDY.keys[STUDY.fixed.language]) {
  return `hierjax/${key}/${code}`;
}

// The latest version of a record; null if there is none; false if it is damaged.
function readRecord(name) {
  const text = attempt(() => localStorage.getItem(name), null);
  const parsed = attempt(() => JSON.parse(text), null);
  const isWhole = parsed?.code === name.split("/")[2] && Array.isArray(parsed.answers);
  const stored = text === null ? null : isWhole && parsed;
  return unsaved[name]?.revision > (stored?.revision ?? 0) ? unsaved[name] : stored;
}

function writeRecord(name, record) {
  const wasUnsaved = name in unsaved;
  if (store(name, JSON.stringify(record))) delete unsaved[name];
  else unsaved[name] = record;
  if (wasUnsaved || name in unsaved) rememberUnsaved();
}

function deleteRecord(name) {
  attempt(() => localStorage.removeItem(name));
  delete unsaved[name];
  rememberUnsaved();
}

// This experiment's records, from any page. `language` is missing if the page had another seed.
function listRecords() {
  const names = new Set([...attempt(() => Object.keys(localStorage), []), ...Object.keys(unsaved)]);
  const entries = [...names].filter((name) => /^hierjax\/\w+\/./.test(name)).map((name) => {
    const [, key, code] = name.split("/");
    const language = Object.keys(STUDY.keys).find((language) => STUDY.keys[language] === key);
    return { name, code, language, record: readRecord(name) };
  });
  return entries
    .filter(({ language, record }) => language || record?.experiment === STUDY.fixed.experiment)
    .sort((a, b) => a.code.localeCompare(b.code, "en", { numeric: true }));
}

// Stores what the tab held before a reload. The first release kept {key, record} there.
function saveWhatTheTabHolds() {
  const { key, record } = history.state ?? {};
  if (record) unsaved[nameOf(record.code, key)] = record;
  for (const [name, held] of Object.entries(unsaved)) {
    if (readRecord(name) === held) writeRecord(name, held);
    else delete unsaved[name];
  }
  rememberUnsaved();
}
