// Whatever scrolls sideways says so, takes the keyboard, and shows no number in part.
for (const box of document.querySelectorAll(".scroll, .equation, pre")) {
  const hint = Object.assign(document.createElement("span"), { className: "sideways screen-only" });
  hint.textContent = document.currentScript.dataset.hint;
  const cuts = new IntersectionObserver(
    (cells) => {
      for (const { target, intersectionRect, boundingClientRect: { width } } of cells) {
        const couldFit = width < 0.9 * box.clientWidth;
        target.classList.toggle("cut", couldFit && intersectionRect.width < 0.97 * width);
      }
    },
    { root: box, rootMargin: "9px 0px", threshold: 0.97 },
  );
  const sizes = new ResizeObserver(() => {
    cuts.disconnect();
    if (box.scrollWidth > box.clientWidth + 1) {
      box.before(hint);
      box.tabIndex = 0;
      for (const cell of box.querySelectorAll("td, th")) cuts.observe(cell);
    } else {
      hint.remove();
      box.removeAttribute("tabindex");
      for (const cell of box.querySelectorAll(".cut")) cell.classList.remove("cut");
    }
  });
  for (const part of [box, ...box.children]) sizes.observe(part);
}
