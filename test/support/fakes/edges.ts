/** A stand-in for the agents on one edge's two instances. */
import { failure } from "../../../src/errors.js";
import { sha256 } from "../../../src/tools/digest.js";

export class FakeEdges {
  constructor(aws) {
    this.aws = aws;
  }

  get holder() {
    return this.aws.state.holder ?? "a";
  }

  addressesOf({ edges }, name) {
    const { sides, floating } = edges.find((edge) => edge.name === name);
    if (!this.aws.state.instances.some(({ edge }) => edge)) return { interfaces: [], publics: [] };
    return {
      interfaces: sides.map(({ side }) => ({
        id: `eni-${side}`,
        side,
        addresses: side === this.holder ? [floating] : [],
      })),
      publics: [{ id: "eip", ip: "198.51.100.1", privateIp: floating }],
    };
  }

  /** The instance stops serving for a moment. */
  interrupt(machine) {
    this.aws.forbid(machine.side === this.holder, `The master ${machine.id} was interrupted`);
  }

  tick() {
    for (const machine of this.aws.booted().filter(({ edge }) => edge)) machine.configuration ??= this.#stored(machine);
  }

  run(machine, [, command]) {
    const { aws } = this;
    if (!aws.booted().includes(machine) || !machine.configuration)
      throw failure("command-failed", "It is not set up yet");
    if (command === "status") {
      const ownsAddress = machine.side === this.holder;
      const { configuration } = machine;
      return JSON.stringify({
        state: ownsAddress ? "master" : "standby",
        ownsAddress,
        paired: true,
        troubles: [],
        configuration,
      });
    }
    return aws.effect(`${command} on side ${machine.side}`, () => {
      if (command === "sync") {
        this.interrupt(machine);
        Object.assign(machine, { configuration: this.#stored(machine), readyAt: aws.soon() });
      } else {
        aws.state.holder = machine.side === "a" ? "b" : "a";
        aws.forbid(
          !aws.booted().some(({ side }) => side === this.holder),
          "The address moved to an instance that is down",
        );
      }
      return "";
    });
  }

  #stored({ side }) {
    const text = Object.values(this.aws.state.edgeObjects).find((one) => one && JSON.parse(one).side === side);
    return text && sha256(text);
  }
}
