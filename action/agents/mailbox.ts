/** A queue with many senders and one reader. */
export class Mailbox<T> {
  readonly #items: T[] = [];
  #wake: (() => void) | undefined;

  put(item: T): void {
    this.#items.push(item);
    this.#wake?.();
  }

  async take(): Promise<T> {
    for (;;) {
      const item = this.#items.shift();
      if (item !== undefined) return item;
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
  }

  takeAll(): T[] {
    return this.#items.splice(0);
  }
}
