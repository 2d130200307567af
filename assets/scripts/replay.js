// Steps through the exported HTML replay.
const slider = document.getElementById("slider");
const step = document.querySelector(".step");
// Each step's HTML is stored as a delta: ranges of the previous step's lines, and new lines.
const steps = [];
for (const pieces of JSON.parse(document.getElementById("steps").textContent)) {
  steps.push(pieces.flatMap((piece) => piece.new ?? steps.at(-1).slice(...piece)));
}
const SMALLEST_SCALE = 0.85; // keeps 13 px labels above 11 px

function showStep(number) {
  slider.value = number;
  step.innerHTML = steps[slider.valueAsNumber]?.join("\n") ?? "";
  const causes = step.querySelector(".causes");
  if (!causes) return;
  const { style } = causes.firstElementChild;
  const room = Math.min((causes.clientWidth - 16) / parseFloat(style.width), (causes.clientHeight - 16) / parseFloat(style.height));
  style.zoom = Math.min(Math.max(room, SMALLEST_SCALE), 1.15);
  choose(causes.querySelector(".best") ?? causes.querySelector(".issue"));
}

function choose(button) {
  const ids = button.dataset.show.split(" ");
  for (const card of document.querySelectorAll(".shown")) card.hidden = !ids.includes(card.id);
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  for (const path of step.querySelectorAll("path")) {
    if (path.classList.toggle("chosen", path.dataset.cause === button.dataset.id)) path.parentNode.append(path);
  }
  document.getElementById("said").textContent = button.title;
}

const move = (by) => showStep(slider.valueAsNumber + by);
slider.oninput = onresize = () => move(0);
document.getElementById("back").onclick = () => move(-1);
document.getElementById("forward").onclick = () => move(1);
onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && event.target !== slider) move(by);
};
onclick = (event) => {
  const button = event.target.closest("[data-show]");
  if (button) choose(button);
};
showStep(steps.length - 1); // the answer first
