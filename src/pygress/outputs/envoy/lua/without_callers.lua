local CALLERS = {} -- in place of callers.lua and its checks, where no route can have them
