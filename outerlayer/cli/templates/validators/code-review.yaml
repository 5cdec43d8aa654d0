# Record it from a session, CI or your shell:
#   outerlayer emit code-review --item N --result pass --link URL
# To drop this check, delete the file or set its level to off in policy.yaml, but not both.
id: code-review
row: A code review is recorded
level: warn
run:
  where: ci
  emit: code-review
