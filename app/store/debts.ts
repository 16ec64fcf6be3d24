/** Writes that must reach the store, even if it is away when they are first tried. Each is safe to repeat. */
export class Debts {
  readonly #writes = new Set<() => Promise<void>>();

  owe(write: () => Promise<void>): Promise<void> {
    this.#writes.add(write);
    return this.settle();
  }

  async settle(): Promise<void> {
    for (const write of this.#writes) {
      await write();
      this.#writes.delete(write);
    }
  }
}
