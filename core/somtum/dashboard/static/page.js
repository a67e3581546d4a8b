"use strict";

// This runs before the page is drawn, so that a chosen theme does not flash.
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = wanted === system ? "" : wanted;
  localStorage.setItem("theme", root.dataset.theme);
}

function move(by) {
  const rows = [...document.querySelectorAll(".switcher[open] a")];
  if (!rows.length) rows.push(...document.querySelectorAll("[data-row]"));
  rows[Math.max(rows.indexOf(document.activeElement) + by, 0)]?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Escape") {
    document.querySelector(".switcher").open = false;
    event.target.blur();
  } else if (event.key === "Enter" && event.target.type === "checkbox") {
    event.preventDefault(); // It would press the form's first button.
  } else if (event.key === "ArrowDown" && event.target.type === "search") {
    event.preventDefault();
    move(1);
  } else if (!event.target.matches("input:not([type=checkbox]), textarea, select") && !document.querySelector(".editor")) {
    const target = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
    if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
    if (!target) return;
    event.preventDefault();
    target.focus();
    target.click();
  }
}

addEventListener("DOMContentLoaded", () => {
  const switcher = document.querySelector(".switcher");
  document.querySelector(".theme").addEventListener("click", switchTheme);
  switcher.addEventListener("focusout", ({ relatedTarget: next }) => next && !switcher.contains(next) && (switcher.open = false));
  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-all]")) target.form.querySelectorAll("[data-row]").forEach((box) => (box.checked = target.checked));
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", (event) => switcher.contains(event.target) || (switcher.open = false));
});
