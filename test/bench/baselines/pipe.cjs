const { writeSync } = require('node:fs');
const { connect, Socket } = require('node:net');

// The least that a shim can be: it says hello, drops the answer and copies bytes. It survives nothing.
const install = { version: '0.0.0', builtAt: 0, node: process.execPath, script: __filename };
const locations = { HOME: process.env.HOME };
const buffer = Buffer.allocUnsafe(65_536);
let isWelcomed = false;

function fromDaemon(length) {
  const start = isWelcomed ? 0 : buffer.indexOf('\n') + 1;
  isWelcomed = true;
  if (start < length) writeSync(1, buffer, start, length - start);
}

const { fd } = connect({ path: process.argv[2], onread: { buffer, callback: fromDaemon } })._handle;
writeSync(
  fd,
  `${JSON.stringify({ channel: 'mcp', install, replaceOlder: false, folder: process.cwd(), locations })}\n`,
);
const onread = { buffer, callback: (length) => writeSync(fd, buffer, 0, length) };
new Socket({ fd: 0, readable: true, writable: false, onread }).on('end', () => process.exit(0));
