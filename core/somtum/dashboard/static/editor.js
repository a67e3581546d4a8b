"use strict";

// The editor is sent by script, so that a save which fails leaves the text on the screen.
(() => {
  let keeping = Promise.resolve();
  let [waiting, saving, unkept] = [false, false, false];
  const body = (form, button) => new URLSearchParams(new FormData(form, button));

  document.addEventListener("input", ({ target: { form } }) => {
    if (!form?.matches(".editor") || waiting || saving) return;
    waiting = true;
    keeping = keeping.then(() => {
      waiting = false;
      return ask(form.dataset.draft, body(form)).then(() => (unkept = false), () => (unkept = true));
    });
  });

  // While the dashboard is stopped, this tab has the only copy.
  addEventListener("beforeunload", (event) => unkept && !saving && event.preventDefault());

  // The title wraps, but is one line.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches(".editor [name=title]")) return;
    event.preventDefault();
    event.target.form.querySelector(".primary")?.click();
  });

  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.matches(".editor")) return;
    event.preventDefault();
    if (saving) return;
    saving = true;
    try {
      await keeping; // Or else the draft could be kept after the save has dropped it.
      // A button named `action` hides the property.
      const { answer, page } = await ask(form.getAttribute("action"), body(form, event.submitter));
      if (answer.ok) return location.replace(answer.url);
      document.querySelector("main").replaceChildren(...page.querySelector("main").childNodes);
    } catch (error) {
      form.querySelector("[role=alert]").textContent = `Nothing was saved, and your text is still here. ${error.message}`;
    } finally {
      saving = false;
    }
    document.querySelector("[role=alert]").scrollIntoView({ block: "center" });
  });
})();
