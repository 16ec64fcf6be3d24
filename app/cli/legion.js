#!/usr/bin/env node
// npm links a command before it builds the package, so the link needs a file that is already there.
import "../../dist/app/cli/main.js";
