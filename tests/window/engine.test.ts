import { expect, test } from "vitest";
import { Engine, TOKEN_REFERENCE } from "../ui/support/engine";
import { Sandbox } from "../ui/support/sandbox";
import { startSmtp } from "../ui/support/servers";
import { startDesktop } from "./desktop";

const field = (label: string) => `[aria-label="${label}"]`;

test("the real window schedules a job on an engine and watches it fail, and a mail arrives", async () => {
  const smtp = await startSmtp();
  const engine = new Engine();
  engine.sandbox.env.TUTTI_SMTP_URL = smtp.url;
  await engine.start();
  const sandbox = new Sandbox();
  sandbox.env.ENGINE_TOKEN = engine.token("designer");
  sandbox.tutti("init");
  const script = "until [ -e go ]; do sleep 0.05; done\necho 'the export is late' >&2\nexit 1";
  sandbox.importJob({ name: "nightly", steps: [{ id: "fetch", type: "SHELL_SCRIPT", script }] });
  const app = await startDesktop(sandbox);
  await app.launch("--project", sandbox.project);

  await app.locate('[data-step="fetch"]');
  await app.command("Engines");
  await app.fill(field("Engine name"), "prod");
  await app.fill(field("Engine URL"), engine.url);
  await app.fill(field("Token"), TOKEN_REFERENCE);
  await app.click(".dialog .button", "Add engine");
  await app.locate(".dialog td", "designer");
  await app.click(".dialog .button", "Close");

  await app.command("Schedule and alerts");
  // The pane scrolls a frame later, when the setting takes the focus.
  await expect.poll(() => app.evaluate("return document.activeElement.getAttribute('aria-label')")).toBe("Repeat");
  await app.choose(`${field("Repeat")} [value="cron"]`);
  await app.fill(field("Cron expression"), "*/2 * * * * *");
  await app.choose(`${field("After a failure")} [value="hold"]`);
  await app.click(".settings-body .button", "Add alert");
  await app.click(".alert-triggers label", "Misses a time");
  await app.fill(field("Mail to"), "oncall@example.com");
  await app.screenshot("window-schedule");

  await app.command("Push to an engine");
  await app.locate(".plan-diff ins", "oncall@example.com");
  await app.screenshot("window-push");
  await app.click(".dialog .button.primary", "Push");
  await app.locate(".toast", "Pushed to prod");
  await app.command("View engine prod");
  await app.locate(`${field("Upcoming")} .overview-job`, "nightly");
  await app.click(`section${field("Running")} .overview-job`, "nightly");
  await app.locate('[data-step="fetch"] .step-run', "Running");
  expect(smtp.mails()).toEqual([]);

  engine.sandbox.write("go", "");
  await app.locate('[data-step="fetch"] .step-run', "Failed");
  await app.locate(".run-detail .problem", "the export is late");
  await app.screenshot("window-engine-failed");
  await expect.poll(smtp.mails).toHaveLength(1);
  // Long lines are folded in a mail.
  const mail = smtp.mails()[0]!.replace(/=\r?\n/g, "");
  for (const fact of ["To: oncall@example.com", "Subject: Tutti: nightly failed", "Step: fetch", "the export is late"])
    expect(mail).toContain(fact);
});
