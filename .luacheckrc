std = "lua54"
max_line_length = 120 -- stylua wraps code at 110 and leaves comments and strings alone
self = false
exclude_files = { "build*/" }

files["spec/**/*.lua"] = { std = "+busted" }
files["deploy/argocd"] = { read_globals = { "obj" } }
-- Stubs declare functions and give them no body.
files["policies/meta"] = { unused = false, unused_args = false, max_line_length = false }
