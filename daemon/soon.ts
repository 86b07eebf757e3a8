/** A value that is nearly always there at once. Waiting for each such one would add a twentieth to a read's time. */
export type Soon<Value> = Value | Promise<Value>;

export function withValue<Value, Next>(soon: Soon<Value>, next: (value: Value) => Soon<Next>): Soon<Next> {
  return soon instanceof Promise ? soon.then(next) : next(soon);
}

/** As `withValue`, for work that may throw at once or reject later. */
export function withOutcome<Value, Next>(
  work: () => Soon<Value>,
  onValue: (value: Value) => Next,
  onError: (error: unknown) => Next,
): Soon<Next> {
  let soon: Soon<Value>;
  try {
    soon = work();
  } catch (error) {
    return onError(error);
  }
  return soon instanceof Promise ? soon.then(onValue, onError) : onValue(soon);
}
