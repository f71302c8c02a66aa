const cards = [...document.querySelectorAll(".card")];
const family = document.getElementById("family");
const search = document.getElementById("search");

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const card of cards) {
    const text = [...card.querySelectorAll(".searched")].map((e) => e.textContent).join(" ").toLowerCase();
    const inFamily = !family.value || card.dataset.family === family.value;
    card.hidden = !inFamily || !words.every((word) => text.includes(word));
  }
  const shown = cards.filter((card) => !card.hidden).length;
  document.getElementById("shown").textContent = `${shown} of ${cards.length} shown`;
}

if (cards.length) {
  family.addEventListener("input", applyFilters);
  search.addEventListener("input", applyFilters);
  applyFilters();
}
