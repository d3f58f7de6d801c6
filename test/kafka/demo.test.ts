import { expect, test } from "vitest";
import { labelsieve } from "../support/cli.js";
import { BROKERS, describeKafka } from "../support/kafka.js";

describeKafka("demo --brokers", () => {
  test("shows the flags and the shadow test that the demo shows without Kafka", () => {
    const { status, stdout, stderr } = labelsieve(["demo", "--brokers", BROKERS]);
    expect([status, stderr]).toEqual([0, ""]);
    const [line, flagged] = /Kafka now holds [\d,]+ records in \S+\.clean and (\d+) in \S+\.flagged\.\n\n/.exec(stdout);
    expect(stdout).toContain(`of the ${flagged} flags`);
    expect(stdout.replace(line, "")).toBe(labelsieve(["demo"]).stdout);
  });
});
