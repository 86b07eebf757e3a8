/** Both wait for a whole process to end or begin. */
export function lifecycleCommands() {
  return [
    ['stop', 'Stopped the daemon', [], { heavy: true }],
    ['start, not running', 'now running', [], { heavy: true }],
  ];
}
