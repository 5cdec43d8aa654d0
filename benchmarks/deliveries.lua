-- Takes a file of lines "SIGNATURE BODY", and a prefix that makes this run's delivery ids distinct.
local heads, tails, sent = {}, {}, 0

function init(args)
  for line in io.lines(args[1]) do
    local signature, body = line:match("^(%S+) (.*)$")
    local whole = wrk.format("POST", nil, {
      ["Host"] = wrk.headers["Host"],
      ["Content-Type"] = "application/json",
      ["X-GitHub-Event"] = "pull_request",
      ["X-GitHub-Delivery"] = args[2] .. "-NUMBER",
      ["X-Hub-Signature-256"] = signature,
    }, body)
    heads[#heads + 1], tails[#tails + 1] = whole:match("^(.-)NUMBER(.*)$")
  end
end

function request()
  sent = sent + 1
  local turn = sent % #heads + 1
  return heads[turn] .. sent .. tails[turn]
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, failed, summary.duration, latency:percentile(99))
end
