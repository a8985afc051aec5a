
// Connects the screens to the buttons and to the browser's events.

function onSubmit(input, action) {
  element(input).form.onsubmit = (event) => {
    event.preventDefault();
    action(element(input).value.trim());
  };
}

for (const node of document.querySelectorAll("[data-text]")) {
  node.textContent = text(node.dataset.text);
}
onSubmit("code", enter);
onSubmit("password", unlock);
element("go").onclick = once(showGap);
element("pause").onclick = once(showRest);
element("leave").onclick = once(leave);
element("manage").onclick = once(showLock);
element("cancel").onclick = element("close").onclick = once(() => showWelcome());

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) return;
  if (!element("trial").hidden) showRest(); // Time spent in another tab is no response time.
  else if (!session) showWelcome(); // Or a forgotten tab would stay unlocked.
});
// Back may bring up the page just as it was left, and for another person.
addEventListener("pagehide", () => showWelcome());
addEventListener("storage", ({ key, newValue }) => {
  if (key === PROBE) return; // Showing a screen writes it, so two tabs would never stop.
  if (!element("experimenter").hidden) showRecords();
  else if (key === session?.name && newValue === null) showWelcome("deleted");
  else if (session?.hasMovedToAnotherTab) showWelcome("elsewhere");
});
addEventListener("beforeunload", (event) => {
  if (Object.keys(unsaved).some(isAtRisk)) event.preventDefault();
});

saveWhatTheTabHolds();
showWelcome();
