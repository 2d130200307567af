const slider = document.getElementById("slider");
const fit = document.getElementById("fit");
const steps = [...document.querySelectorAll(".step")];

function showStep(number) {
  const before = steps.find((step) => !step.hidden)?.querySelector(".causes");
  const offset = before ? [before.scrollLeft, before.scrollTop] : [1e6, 0];
  slider.value = number;
  steps.forEach((step, at) => (step.hidden = at !== slider.valueAsNumber));
  const causes = steps[slider.valueAsNumber]?.querySelector(".causes");
  if (!causes) return;
  const { style } = causes.firstElementChild;
  const room = Math.min(causes.clientWidth / parseFloat(style.width), causes.clientHeight / parseFloat(style.height));
  style.zoom = fit.ariaPressed === "true" ? Math.min(1, 0.98 * room) : 1;
  causes.scrollTo(...offset);
  causes.querySelector(".new")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

const move = (by) => showStep(slider.valueAsNumber + by);
slider.oninput = onresize = () => move(0);
fit.onclick = () => ((fit.ariaPressed = fit.ariaPressed !== "true"), move(0));
document.getElementById("back").onclick = () => move(-1);
document.getElementById("forward").onclick = () => move(1);
onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && event.target !== slider) move(by);
};
onclick = (event) => {
  const ids = event.target.closest("[data-show]")?.dataset.show.split(" ");
  for (const card of ids ? document.querySelectorAll(".shown") : []) card.hidden = !ids.includes(card.id);
};
showStep(steps.length - 1); // the answer first
steps.at(-1)?.querySelector(".best")?.scrollIntoView({ block: "center", inline: "center" });
scrollTo(0, 0);
