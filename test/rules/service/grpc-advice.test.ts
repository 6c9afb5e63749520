import { testRule } from "../../support/harness.js";
import { proxy, service } from "../../support/serve-cases.js";

const exposing = (port, rest) =>
  service(`serveService:\n  spec:\n    ports:\n      - ${port}`, { line: `- ${port}`, ...rest });

testRule("service/serve-service-ignored", {
  reports: {
    "a gRPC port, which must not take the name `serve`": exposing("{name: grpc, port: 9000}", {
      message: "keep `serve` for the HTTP port",
    }),
    "the HTTP port under another name": exposing("{name: http, port: 80, targetPort: 8000}", {
      message: "Name it `serve`.",
    }),
  },
});

testRule("serve/grpc-not-exposed", {
  reports: {
    "a head whose first port would replace the default ones": proxy("grpc_options:\n  grpc_servicer_functions: [a.b]", {
      line: "grpc_options:",
      message: "also declare `serve`",
    }),
  },
});
