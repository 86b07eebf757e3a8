import { connect } from 'node:net';

process.stdin.pipe(connect(process.argv[2])).pipe(process.stdout);
