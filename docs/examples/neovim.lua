-- A Turnback client for Neovim, to `:source` or to copy into init.lua. `:Turnback` lists the latest
-- session's timeline, and rolls back to just before the entry that you choose.

local folder = vim.fn.getcwd()

-- Returns the running client's id, if there is one.
local function start(options)
  return vim.lsp.start({
    name = "turnback",
    cmd = { "turnback", "lsp" },
    root_dir = folder,
    init_options = { protocolVersion = 1 },
    on_init = function(client)
      client:request("turnback/open", { folder = folder }, function() end)
    end,
  }, options)
end

-- Neovim reports the edits and saves of each attached buffer by itself.
local function attach(buffer)
  if vim.bo[buffer].buftype == "" and vim.api.nvim_buf_get_name(buffer) ~= "" then
    start({ bufnr = buffer })
  end
end

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  callback = function(event) attach(event.buf) end,
})

-- A server that was started again knows of no edits.
vim.api.nvim_create_autocmd("LspAttach", {
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client.name == "turnback" and vim.bo[event.buf].modified then
      local document = { uri = vim.uri_from_bufnr(event.buf), version = 0 }
      client:notify("textDocument/didChange", { textDocument = document, contentChanges = {} })
    end
  end,
})

local function request(method, params)
  local client = vim.lsp.get_client_by_id(start({ attach = false }))
  assert(vim.wait(60000, function() return client.initialized end), "Turnback did not start")
  local reply = assert(client:request_sync("turnback/" .. method, params, 600000))
  if reply.err then
    error(reply.err.message .. " " .. (vim.tbl_get(reply.err, "data", "hint") or ""), 0)
  end
  return reply.result
end

local function timeline()
  request("import", { folder = folder })
  local latest, entries = request("runs", { folder = folder }), {}
  for _, run in ipairs(latest.runs) do
    local session = latest.session.id
    table.insert(entries, { session = session, id = run.id, label = run.row.label })
    local below = request("checkpoints", { folder = folder, session = session, parent = run.id })
    for _, one in ipairs(below.checkpoints) do
      table.insert(entries, { session = session, id = one.id, label = "  " .. one.row.label })
    end
  end
  return entries
end

local function roll_back(entry)
  local wanted =
    { folder = folder, form = "rollback", session = entry.session, checkpoint = entry.id, before = true }
  local preview = request("preview", wanted)
  if #preview.unsaved > 0 then
    return vim.notify("Save first: " .. table.concat(preview.unsaved, ", "))
  end
  vim.ui.select({ preview.verb }, { prompt = preview.title .. ": " .. preview.summary }, function(accepted)
    if accepted then
      local outcome = request("apply", { request = wanted, preview = preview.id })
      vim.cmd.checktime()
      vim.notify(outcome.notice)
    end
  end)
end

vim.api.nvim_create_user_command("Turnback", function()
  vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):each(attach)
  local options = { prompt = "Roll back to before", format_item = function(entry) return entry.label end }
  vim.ui.select(timeline(), options, function(entry)
    if entry then roll_back(entry) end
  end)
end, {})
