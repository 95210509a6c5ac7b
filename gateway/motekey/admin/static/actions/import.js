// A list is checked first, and enrolled only after the operator has seen how it was read.

import { get, sendFile } from "../api.js";
import { ask } from "../dialog.js";
import { element, patch } from "../dom.js";
import * as field from "../fields.js";
import { counted, number } from "../format.js";
import { code, note, table } from "../widgets.js";

const BYTES_MAX = 200e6;
const PROGRESS_MS = 700;

const options = (fields) => ({
  name: fields.file.files[0].name,
  suite: fields.suite.value.trim(),
  method: fields.method.value,
  sheet: fields.sheet.value,
  encoding: fields.encoding.value.trim(),
  tag: field.tagsIn(fields),
  message_4: fields.message4.checked,
  require_proofs: fields.proofs.checked,
  certificates: fields.certificates.checked,
  signer: fields.signer.value.trim(),
});

async function withProgress(work, report) {
  let waiting = true;
  const show = ({ stage, done, total }) =>
    patch(
      report,
      note(`${stage}\u2026`),
      element("progress", total ? { max: total, value: done } : {}),
    );
  const timer = setInterval(async () => {
    const progress = await get("imports").catch(() => null);
    if (waiting && progress) show(progress);
  }, PROGRESS_MS);
  show({ stage: "sending the list" });
  try {
    return await work;
  } finally {
    waiting = false;
    clearInterval(timer);
    patch(report);
  }
}

function preview(result) {
  const kinds = Object.entries(result.kinds).map(([kind, count]) => `${number(count)} of ${kind}`);
  const rest = result.new + result.already_enrolled - result.first.length;
  return [
    element(
      "h3",
      {},
      `${counted(result.new, "new device")}, ${number(result.already_enrolled)} already enrolled`,
    ),
    kinds.length > 0 && note(`${kinds.join("; ")}.`),
    result.notes.map((text) => element("p", { class: "caution" }, text)),
    table(result.first, (one) => one.name, {
      Name: (one) => element("bdi", {}, one.name),
      "EUI-64": (one) => code(one.eui64),
      Kid: (one) => code(one.kid),
      Method: (one) => one.method,
    }),
    rest > 0 && note(`And ${number(rest)} more.`),
  ];
}

const badRows = (rows) =>
  table(rows, (one) => one.line, { Line: (one) => one.line, Fault: (one) => one.cause });

export function importList() {
  const report = element("div", { class: "report", "aria-live": "polite" });
  let previewed = false, edits = 0;

  function oninput(fields) {
    previewed = false;
    edits++;
    patch(fields.proceed, "Preview");
    patch(report);
  }

  async function submit(fields) {
    const [dry_run, editsThen] = [!previewed, edits];
    const parameters = { ...options(fields), dry_run };
    let result;
    try {
      result = await withProgress(
        sendFile("imports", parameters, fields.file.files[0], BYTES_MAX),
        report,
      );
    } catch (error) {
      oninput(fields);
      patch(report, error.answer?.rows && badRows(error.answer.rows));
      throw error;
    }
    if (!dry_run) return `Enrolled ${counted(result.new, "device")}.`;
    if (edits !== editsThen) return null; // it is the preview of other choices
    previewed = result.new > 0;
    patch(report, preview(result));
    if (previewed) patch(fields.proceed, `Enrol ${counted(result.new, "device")}`);
    report.scrollIntoView({ block: "nearest" });
    return null;
  }

  const columns =
    "CSV, xlsx or JSON, with the columns name and public_key or credential. All of it is enrolled, or none.";
  ask({
    title: "Import a list",
    confirm: "Preview",
    oninput,
    submit,
    body: [
      field.input("File", "file", { type: "file", required: true }, columns),
      field.pair(field.method(0, "For rows that name none."), field.tags()),
      field.more(
        field.pair(
          field.input("Suite", "suite", { placeholder: "p256" }, "For rows that name none."),
          field.input("Sheet", "sheet", {}, "If several hold a list."),
          field.input("Encoding", "encoding", {}, "Such as cp1250."),
        ),
        field.lines(
          "Signer",
          "signer",
          "",
          "As PEM, the certificate that must have signed a manifest.",
        ),
        field.check("Enrol a manifest's certificates, not its keys", "certificates"),
        field.check("Refuse rows without a proof of possession", "proofs"),
        field.message4(),
      ),
      report,
    ],
  });
}
