// Runs a WASI program: node wasi.mjs PROGRAM.wasm ARGUMENT..
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args, returnOnExit: true });
// Debian's wasi-libc predates the pthread stubs that Rust's std links to. Each fails, as those do.
const ENOTSUP = 58;
const env = new Proxy({}, { get: (_, name) => (name.startsWith("pthread_") ? () => ENOTSUP : undefined) });
const imports = { env, wasi_snapshot_preview1: wasi.wasiImport };
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), imports);
process.exitCode = wasi.start(instance);
