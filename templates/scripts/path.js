// The slider along a penalty path. It starts at a model that a rule chose.

function makePathSlider(panel) {
  const steps = JSON.parse(panel.dataset.steps);
  const slider = panel.querySelector("input");
  const cursor = Object.assign(document.createElement("span"), { className: "cursor" });
  panel.closest("figure").querySelector(".canvas")?.append(cursor);
  const list = (selector, pairs) => {
    const entries = pairs.map(([name, value]) => {
      const entry = document.createElement("div");
      entry.append(Object.assign(document.createElement("dt"), { textContent: name }));
      entry.append(Object.assign(document.createElement("dd"), { textContent: value }));
      return entry;
    });
    panel.querySelector(selector).replaceChildren(...entries);
  };
  const show = () => {
    const step = steps[slider.value];
    panel.querySelector(".step").textContent = step.title;
    slider.setAttribute("aria-valuetext", step.title);
    const [wide, narrow] = step.position;
    cursor.style.cssText = `--wide: ${100 * wide}%; --narrow: ${100 * narrow}%`;
    list(".scores", step.scores);
    list(".terms", step.terms);
  };
  slider.max = steps.length - 1;
  slider.value = Math.max(steps.findIndex((step) => step.chosen), 0);
  slider.addEventListener("input", show);
  panel.hidden = false;
  show();
}
