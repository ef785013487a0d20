import { beforeEach, expect, onTestFinished, test } from "vitest";
import { announcementOf } from "../../src/sandbox/labs/shared/announcement.js";
import { Services } from "../../src/sandbox/services.js";
import { identify } from "../../src/tools/process-id.js";
import { folderWith } from "../support/project.js";

beforeEach((context) => process.platform === "linux" || context.skip("needs Linux"));

/** A shell stands in for the supervisor, and prints what the release's does. The release's own labs are not confined. */
async function supervisorThat(script) {
  const services = new Services(folderWith(), false);
  onTestFinished(() => services.stopAll());
  const args = ["-c", `setpriv --pdeathsig KILL sleep 60 & ${script}; wait`];
  const line = await services.start("lab", { program: "sh", args, cwd: "/", ready: (log) => log.trim() || undefined });
  return { services, pid: Number(/(\d+)\}?$/.exec(line)[1]) };
}

test.for([
  ["nodes", `printf '{"apiPort":6443,"pid":%s}\\n' $!`, 6443],
  ["edges", `printf '{"pid":%s}\\n' $!`, undefined],
  ["Talos' guests", "echo $$", undefined],
])("the release's lab of %s is found for as long as it runs", async ([, script, apiPort]) => {
  const { services, pid } = await supervisorThat(script);
  expect(await announcementOf(services, "lab")).toEqual({ router: identify(pid), apiPort });
  await services.stop("lab");
  expect(await announcementOf(services, "lab")).toBeUndefined();
});

test("a number in the release's log that another process has by now is not taken for the lab", async () => {
  const { services } = await supervisorThat(`echo '{"pid":${process.pid}}'`);
  expect(await announcementOf(services, "lab")).toBeUndefined();
});
