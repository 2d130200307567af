const slider = document.getElementById("slider");
const steps = [...document.querySelectorAll(".step")];

function showStep(number) {
  const before = steps.find((step) => !step.hidden)?.querySelector(".causes");
  const offset = before ? [before.scrollLeft, before.scrollTop] : [1e6, 0];
  slider.value = number;
  steps.forEach((step, at) => (step.hidden = at !== slider.valueAsNumber));
  const causes = steps[slider.valueAsNumber]?.querySelector(".causes");
  causes?.scrollTo(...offset);
  causes?.querySelector(".new")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

const move = (by) => showStep(slider.valueAsNumber + by);
slider.oninput = () => move(0);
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
