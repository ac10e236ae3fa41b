-- Stands for the person at the keyboard: notes what is shown, and picks from lists.

--- Runs an Ex command and picks the first item that holds each of `answers` in turn. With none
--- left, the list is dismissed. Returns all that was shown, as JSON.
function _G.act(command, answers)
  local shown = { lists = {}, notices = {} }
  vim.notify = function(text)
    table.insert(shown.notices, text)
  end
  vim.ui.select = function(items, options, done)
    local labels = vim.tbl_map(options.format_item or tostring, items)
    table.insert(shown.lists, { prompt = options.prompt, labels = labels })
    local answer = table.remove(answers, 1)
    for index, label in ipairs(labels) do
      if answer and label:find(answer, 1, true) then
        return done(items[index], index)
      end
    end
    done()
  end
  vim.cmd(command)
  shown.buffer = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n") .. "\n"
  return vim.json.encode(shown)
end
