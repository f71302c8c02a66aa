"use strict";
const $ = (selector) => document.querySelector(selector);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
let photo = null, thumbnail = null, limits = null, running = null;

// Strings become text nodes, so nothing that a user or a model says is read as markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function show(selector, text) {
  Object.assign($(selector), { textContent: text, hidden: !text });
}

async function call(path, body, signal) {
  const key = $("#key").value.trim();
  if (/[^!-~]/.test(key)) throw new Error("A key has only ASCII characters, and no spaces.");
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal })
    .catch(() => { throw new Error("The server cannot be reached. Check that it is still running."); });
  const result = await response.json().catch(() => null);
  if (response.status === 401) {
    $("#lock").hidden = false;
    throw Object.assign(new Error(key ? "That key is wrong." : "Type the server's key."), { field: "#key" });
  }
  if (!response.ok || !result) throw new Error(result?.error?.message ?? `The server answered ${response.status}.`);
  return result;
}

async function introduce(signal) {
  const info = await call("info", undefined, signal);
  limits = info.limits;
  $("#model").textContent = info.model ?? "no model";
  if (!info.model) throw new Error("This server has no model. Start it with: semlens serve --model M");
}

function reset() {
  running?.abort();
  $("#answer").hidden = $("#probes").hidden = true;
  $("#status").textContent = "";
  show("#error", "");
}

function choose(file) {
  if (!file) return;
  reset();
  photo = null;
  $("#preview").hidden = true;
  $("#prompt").textContent = "Drop a photo here, paste one, or choose a file";
  if (limits && file.size > limits.max_megabytes * 1e6) {
    return show("#error", `${file.name} is over this server's limit of ${limits.max_megabytes} MB.`);
  }
  $("#prompt").textContent = file.name;
  photo = new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.result);
    reader.readAsDataURL(file);
  });
  photo.then((uri) => uri && ($("#preview").src = uri));
  $("#question").focus();
}

function said(row) {
  const sure = row.probability === null ? null : Math.max(row.probability, 1 - row.probability);
  return [element("b", "", row.answer ?? "no answer"), sure && element("small", "", ` ${Math.round(100 * sure)}%`)];
}

function line(row, letter, className = "") {
  const edit = row.edit && element("small", "under", `Picture: ${row.edit}`);
  const asked = element("td", "", letter && element("b", "", `${letter} `), row.question, edit);
  return element("tr", className, asked, element("td", "", ...said(row)));
}

function pictures() {
  const shown = (className, alt) => Object.assign(element("img", className), { src: thumbnail, alt });
  return element("div", "pair", shown("", "The photo as it is"), shown("mirrored", "Its mirror image"));
}

function small() {
  const image = $("#preview"), scale = Math.min(1, 360 / Math.max(image.naturalWidth, image.naturalHeight));
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(image.naturalWidth * scale);
  canvas.height = Math.ceil(image.naturalHeight * scale);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

function card(check) {
  const letter = (index) => String.fromCharCode(65 + (index % 26));
  const rows = check.parts.map((part, at) => line(part, letter(at)));
  rows.push(line(check, "", check.contradicts ? "broken" : ""));
  const rule = element("b", "", check.rule), implied = element("b", "", check.implied);
  const note = check.implied === null ? ["Its other answers leave this one open."]
    : check.rule === "A" ? ["By its answer to ", rule, ", this must be ", implied, "."]
    : ["By its own answers, ", rule, " must be ", implied, "."];
  if (check.contradicts && check.repaired === check.implied) note.push(" Repaired: ", implied.cloneNode(true), ".");
  const status = check.contradicts ? "Contradiction" : check.contradicts === false ? "Consistent" : "Not settled";
  const tone = check.contradicts ? "fail" : check.contradicts === false ? "pass" : "inconclusive";
  const title = check.title + (check.yours && !/you/i.test(check.title) ? ", on your question" : "");
  return element("figure", `panel card ${tone}`,
    element("figcaption", "", element("b", "", status), element("span", "", title)),
    check.edit === "mirrored" && !$("#preview").hidden && pictures(),
    element("table", "", element("tbody", "", ...rows)),
    element("p", "", ...note));
}

function showAnswer(result) {
  $("#asked").textContent = result.question;
  const [word, sure] = said(result);
  const repaired = Array.isArray(result.formula) && element("span", "tag", "repaired");
  $("#reply").replaceChildren(...[word, sure, repaired].filter(Boolean));
  // A repaired answer's explanation opens with a line for each part, and the next one joins them.
  const parts = repaired ? result.parts : [];
  $("#parts tbody").replaceChildren(...parts.map((part, at) => line(part, `Q${at + 1}`)));
  $("#explanation").textContent = result.explanation.split("\n")[parts.length];
  show("#unrepaired", "");
  $("#answer").hidden = false;
}

function showProbes({ checks, plain, about }, question) {
  const broken = checks.filter((check) => check.contradicts), others = checks.filter((check) => !check.contradicts);
  const settled = checks.filter((check) => check.contradicts !== null).length;
  const mended = broken.filter((check) => check.repaired === check.implied).length;
  const constant = plain.length > 1 && plain.every((row) => row.answer === plain[0].answer);
  $("#verdict").className = `panel notice ${broken.length ? "fail" : settled && !constant ? "pass" : "inconclusive"}`;
  $("#count").textContent = settled
    ? `${counted(broken.length, "contradiction")} in ${counted(settled, "check")}` : "No answer could be checked";
  $("#mended").textContent = broken.length
    ? `Repair mends ${mended} of them, by asking only the plain parts.`
      + (mended < broken.length ? " The rest are not of a kind that it can take apart." : "")
    : !settled ? "The model gave too few answers."
    : constant ? "But it gave every plain question the same answer, so this says little."
    : "Answers that agree with each other may still be wrong.";
  $("#contradictions").replaceChildren(...broken.map(card));
  fill("#agreeing", ".cards", `${counted(others.length, "check")} without a contradiction`, others.map(card));
  $("#agreeing").open = !broken.length;
  fill("#plain", "tbody", counted(plain.length, "plain question"), plain.map((row) => line(row)));
  const kinds = Object.entries(about).flatMap(([kind, text]) => [element("dt", "", kind), element("dd", "", text)]);
  fill("#about", "dl", "What the probes ask", kinds);
  const own = checks.find((check) => check.question === question && !check.edit && check.probe === "logic");
  if (own) show("#unrepaired", `Asked as it stands, the model says: ${own.answer ?? "no answer"}.`);
  $("#probes").hidden = false;
  $("#status").textContent = `Done: ${$("#count").textContent}.`;
}

function fill(details, holder, summary, children) {
  $(details).hidden = !children.length;
  $(`${details} summary`).textContent = summary;
  $(`${details} ${holder}`).replaceChildren(...children);
}

async function examine(signal) {
  const image = await photo, question = $("#question").value.trim() || null;
  if (!image) throw Object.assign(new Error("Choose a photo first."), { field: "#file" });
  if (!limits) await introduce(signal);
  if (question) {
    $("#status").textContent = "Step 1 of 2: the model is looking at the photo.";
    showAnswer(await call("ask", { image, question }, signal));
  }
  $("#status").textContent = question ? "Step 2 of 2: asking the probes." : "Asking the probes.";
  showProbes(await call("examine", { image, question }, signal), question);
}

function setBusy(busy) {
  if (!busy && document.activeElement === $("#cancel")) $("#send").focus();
  $("#progress").hidden = $("#cancel").hidden = !busy;
  $("#send").setAttribute("aria-disabled", busy);
  $("#seconds").textContent = "";
}

$("#form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (running) return;
  reset();
  const { signal } = (running = new AbortController()), started = Date.now();
  const clock = setInterval(() => ($("#seconds").textContent = `${Math.round((Date.now() - started) / 1000)} s`), 1000);
  setBusy(true);
  try {
    await examine(signal);
  } catch (error) {
    $("#status").textContent = signal.aborted ? "Cancelled." : "";
    if (!signal.aborted) show("#error", error.message);
    if (error.field) $(error.field).focus();
  }
  clearInterval(clock);
  running = null;
  setBusy(false);
});
$("#cancel").addEventListener("click", () => running?.abort());
$("#file").addEventListener("change", (event) => choose(event.target.files[0]));
// A browser cannot show every format that the server reads.
$("#preview").addEventListener("load", () => {
  thumbnail = small();
  $("#preview").hidden = false;
});
document.addEventListener("paste", (event) => choose(event.clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("#drop").classList.toggle("over", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files[0]);
  });
}
introduce().catch((error) => error.field || show("#error", error.message));
