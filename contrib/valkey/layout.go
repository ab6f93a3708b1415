package taktvalkey

// This file is the stored layout. For the prefix P:
//
//	{P}:layout            string  1
//	{P}:1:record:KEY      hash    version, owner, head and body
//	{P}:1:owned:OWNER     set     the keys of the owner's records
//	{P}:1:owners          set     the owners that have a record
//
// The braces are a hash tag, which keeps every key in one slot, so a script declares only the first.
// A caller's text reaches a script only as an argument.

func layoutKey(prefix string) string { return "{" + prefix + "}:layout" }

// preamble checks the layout on every call, since a newer build may change it while this one runs.
const preamble = `
local layout = redis.call('GET', KEYS[1])
if layout and layout ~= '1' then
	return redis.error_reply('LAYOUT ' .. KEYS[1] .. ' is ' .. cjson.encode(layout:sub(1, 20)) ..
		', and this build reads only layout 1; upgrade takt, or choose another prefix')
end
local base = KEYS[1]:gsub('layout$', '1:')
local records, owned, owners = base .. 'record:', base .. 'owned:', base .. 'owners'
`

// A server that is out of memory refuses a script only at its first change, so no record is left half written.
const writeScript = preamble + `
if not layout then redis.call('SET', KEYS[1], '1') end
local versions = {}
for i = 1, #ARGV, 6 do
	local key, over, version, owner, head, body = unpack(ARGV, i, i + 5)
	local present, oldOwner = unpack(redis.call('HMGET', records .. key, 'version', 'owner'))
	present = present or ''
	if present == over then
		present = version
		if version == '' then
			redis.call('DEL', records .. key)
			owner = false
		else
			redis.call('HSET', records .. key, 'version', version, 'owner', owner, 'head', head, 'body', body)
		end
		if owner and owner ~= oldOwner then
			redis.call('SADD', owned .. owner, key)
			redis.call('SADD', owners, owner)
		end
		if oldOwner and owner ~= oldOwner then
			redis.call('SREM', owned .. oldOwner, key)
			if redis.call('EXISTS', owned .. oldOwner) == 0 then redis.call('SREM', owners, oldOwner) end
		end
	end
	versions[#versions + 1] = present
end
return versions
`

// The first argument is how many of the fields to read, and the rest are keys.
const readScript = preamble + `
local fields, values = {'version', 'owner', 'head', 'body'}, {}
for i = 2, #ARGV do
	for _, value in ipairs(redis.call('HMGET', records .. ARGV[i], unpack(fields, 1, tonumber(ARGV[1])))) do
		values[#values + 1] = value or ''
	end
end
return values
`

const (
	listScript   = preamble + `return redis.call('SMEMBERS', owned .. ARGV[1])`
	ownersScript = preamble + `return redis.call('SMEMBERS', owners)`
)
