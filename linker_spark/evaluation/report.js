const search = document.getElementById("search");
if (search) {
  const MOST_SHOWN = 200;
  const rows = [...document.querySelectorAll("#predictions tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join("\t").toLowerCase());
  const filter = () => {
    const wanted = search.value.trim().toLowerCase();
    let matches = 0;
    rows.forEach((row, i) => {
      row.hidden = !texts[i].includes(wanted) || ++matches > MOST_SHOWN;
    });
    const more = matches > MOST_SHOWN ? `, of which the first ${MOST_SHOWN} are shown` : "";
    document.getElementById("shown").textContent = `${matches} of ${rows.length} rows match${more}`;
  };
  search.addEventListener("input", filter);
  filter();
}
