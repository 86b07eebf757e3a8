/** A value that is nearly always there at once. Waiting for each such one would add a twentieth to a read's time. */
export type Soon<Value> = Value | Promise<Value>;

export function withValue<Value, Next>(soon: Soon<Value>, next: (value: Value) => Soon<Next>): Soon<Next> {
  return soon instanceof Promise ? soon.then(next) : next(soon);
}
