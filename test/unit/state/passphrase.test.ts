import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { userPassphrase } from "../../../src/state/passphrase.js";
import { folderWith } from "../../support/project.js";

describe("the passphrase", () => {
  const need = (purpose, shared = false) => ({ purpose, shared, notify: vi.fn() });

  test("is made once, private, and announced", async () => {
    const env = { XDG_CONFIG_HOME: folderWith() };
    const [first, second] = [need("create"), need("create")];
    const key = await userPassphrase(env, first);
    expect(await userPassphrase(env, second)).toBe(key);
    expect([first.notify.mock.calls, second.notify.mock.calls]).toEqual([
      [[expect.stringContaining("Back it up")]],
      [],
    ]);
    const file = join(env.XDG_CONFIG_HOME, "keelson/state.key");
    expect([statSync(file).mode & 0o777, readFileSync(file, "utf8")]).toEqual([0o600, `${key}\n`]);
  });

  test("is never made for state that exists, nor for S3, and may not be short", async () => {
    const env = { XDG_CONFIG_HOME: folderWith() };
    await userPassphrase(env, need("dry-run"));
    await expect(userPassphrase(env, need("open"))).rejects.toThrow("there is no key");
    await expect(userPassphrase(env, need("create", true))).rejects.toThrow("needs KEELSON_PASSPHRASE");
    await expect(userPassphrase({ KEELSON_PASSPHRASE: "short" }, need("create"))).rejects.toThrow("5 characters");
  });
});
