// MLflow shows an artifact in a sandboxed frame, which can neither download nor open another page.
const isSandboxed = self !== top && origin === "null";
for (const control of document.querySelectorAll(".save")) control.hidden = isSandboxed;
if (isSandboxed) {
  document.querySelector(".elsewhere").textContent = "Download this report to save its figures and tables.";
  for (const link of document.querySelectorAll(".contents a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      scrollBy(0, document.querySelector(link.hash).getBoundingClientRect().top);
    });
  }
}
