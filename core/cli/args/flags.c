#include "command.h"

const cli_flag cli_flag_filename = {
    "filename", 'f', "FILE", "a YAML or JSON file, a folder of them, or - for standard input; repeatable"};
const cli_flag cli_flag_namespace = {"namespace", 'n', "NAME",
                                     "the namespace to look in, and of objects that name none"};
const cli_flag cli_flag_selector = {"selector", 'l', "SELECTOR", "only parents with these labels"};
const cli_flag cli_flag_output = {"output", 'o', "FORMAT", "the form of the output", "text|json"};
const cli_flag cli_flag_output_page = {"output", 'o', "FORMAT", "the form of the output",
                                       "text|json|markdown|html"};
const cli_flag cli_flag_output_yaml = {"output", 'o', "FORMAT", "the form of the output", "yaml|json"};
const cli_flag cli_flag_kubeconfig = {"kubeconfig", 0, "FILE", "the kubeconfig to use"};
const cli_flag cli_flag_context = {"context", 0, "NAME", "the context of the kubeconfig to use"};
const cli_flag cli_flag_param = {"param", 0, "KEY=VALUE", "a setting for ctx.params; repeatable"};
const cli_flag cli_flag_lib = {"lib", 0, "DIR", "a folder of modules that policies may require; repeatable"};
const cli_flag cli_flag_schema = {"schema", 0, "FILE",
                                  "a cluster's kinds and fields, from 'kubectl get --raw /openapi/v2'"};
const cli_flag cli_flag_health_dir = {"health-dir", 0, "DIR",
                                      "readiness scripts, laid out as <group>/<Kind>/health.lua"};
const cli_flag cli_flag_live = {"live", 0, NULL, "read the cluster; nothing is written to it"};
const cli_flag cli_flag_color = {"color", 0, "WHEN", "when to colour the output", "auto|always|never"};
const cli_flag cli_flag_help = {"help", 'h', NULL, "show this help"};
