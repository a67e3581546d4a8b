"use strict";

// A chart's values are written under it, for the bar that is pointed at, tapped, or reached with the arrow keys.
(() => {
  const series = (chart) => [...chart.querySelectorAll("g[class^=fill-]")].map((each) => [...each.children]);

  function show(chart, place) {
    const bars = series(chart).map((each) => each[place]).filter(Boolean);
    chart.dataset.place = place;
    chart.querySelectorAll(".chosen").forEach((bar) => bar.classList.remove("chosen"));
    bars.forEach((bar) => bar.classList.add("chosen"));
    const values = new Set(bars.map((bar) => bar.querySelector("title")?.textContent).filter(Boolean));
    chart.querySelector("output").textContent = [...values].join(" · ");
  }

  // Idle days have no value to read.
  const filled = (chart, all = series(chart)) =>
    [...all[0].keys()].filter((place) => all.some((bars) => bars[place]?.querySelector("title")));

  function point(event) {
    const chart = event.target.closest?.(".chart");
    if (!chart) return;
    const [bars] = series(chart);
    const distance = (place) => {
      const box = bars[place].querySelector("rect").getBoundingClientRect();
      return Math.abs(box.left + box.width / 2 - event.clientX);
    };
    show(chart, filled(chart).map((place) => [distance(place), place]).sort((a, b) => a[0] - b[0])[0]?.[1]);
  }

  document.addEventListener("pointermove", point);
  document.addEventListener("pointerdown", point);
  document.addEventListener("focusin", ({ target }) => {
    const chart = target.closest(".chart");
    if (chart && !chart.dataset.place) show(chart, filled(chart).at(-1));
  });
  document.addEventListener("keydown", (event) => {
    const chart = event.target.closest(".chart");
    if (!chart || event.altKey || event.metaKey) return;
    const places = filled(chart);
    const now = places.indexOf(Number(chart.dataset.place));
    const next = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: places.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    if (next in places) show(chart, places[next]);
  });
})();
