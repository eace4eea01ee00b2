# From clang's syntax tree of the headers to the macros that spec/compat/embedder.c defines.
.inner[] |
if .kind == "FunctionDecl" and (.name | startswith("neap_")) then
  "FUNCTION(\(.name), \(.type.qualType))"
elif .kind == "TypedefDecl" and (.name | startswith("neap_")) then
  "TYPE(\(.name))"
elif .kind == "RecordDecl" and (.name // "" | startswith("neap_")) then
  .name as $struct | [.inner[]? | select(.kind == "FieldDecl")] | to_entries as $fields | $fields[] |
  "FIELD(\($struct), \(.value.name), \($fields[[.key - 1, 0] | max].value.name), \(.value.type.qualType))"
elif .kind == "EnumDecl" and (.inner[0].name // "" | startswith("NEAP_")) then
  .inner | to_entries[] | "CONSTANT(\(.value.name), \(first(.value.inner[]? | .. | .value? // empty) // .key))"
else empty end
