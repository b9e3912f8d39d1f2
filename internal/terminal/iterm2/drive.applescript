-- handoff drives iTerm2 through this script alone. All text comes as arguments: VERB [SESSION-ID [MORE...]].
-- The answer is "ok", a line feed and the result; or "gone"; or "attended".
on run argv
	set verb to item 1 of argv
	-- A tell block would start iTerm2.
	if not (application id "com.googlecode.iterm2" is running) then return "gone"
	set listing to ""
	tell application id "com.googlecode.iterm2"
		set inFront to frontmost
		set selectedID to ""
		try
			set selectedID to unique id of current session of current window
		end try
		repeat with aWindow in windows
			repeat with aTab in tabs of aWindow
				repeat with aSession in sessions of aTab
					set sessionID to unique id of aSession
					if verb is "list" then
						set listing to listing & my describe(aSession, sessionID is selectedID, inFront) & linefeed
					else if sessionID is (item 2 of argv) then
						if verb is "focus" then
							tell aWindow to select
							tell aTab to select
							tell aSession to select
							activate
							return "ok" & linefeed
						end if
						return my act(argv, aSession, sessionID is selectedID, inFront)
					end if
				end repeat
			end repeat
		end repeat
	end tell
	if verb is "list" then return "ok" & linefeed & listing
	return "gone"
end run

on act(argv, aSession, isSelected, inFront)
	set verb to item 1 of argv
	set answer to ""
	tell application id "com.googlecode.iterm2"
		if verb is "look" then
			-- "contents" of a reference is the session itself; its "text" is the screen.
			set answer to my describe(aSession, isSelected, inFront) & linefeed & (text of aSession)
		else if verb is "write" or verb is "offer" then
			if verb is "offer" and isSelected and inFront then return "attended"
			set keystrokes to item 3 of argv
			tell aSession to write text keystrokes newline no
		else if verb is "split" then
			set launcher to item 4 of argv
			if (item 3 of argv) is "below" then
				tell aSession to set newSession to (split horizontally with default profile command launcher)
			else
				tell aSession to set newSession to (split vertically with default profile command launcher)
			end if
			set answer to unique id of newSession
			my mark(newSession, item 5 of argv)
			set scopeName to item 6 of argv
			tell newSession to set variable named "user.handoff_scope" to scopeName
		else if verb is "label" then
			my mark(aSession, item 3 of argv)
		else if verb is "close" then
			tell aSession to close
		else
			error "unknown verb " & verb
		end if
	end tell
	return "ok" & linefeed & answer
end act

on mark(aSession, labelText)
	tell application id "com.googlecode.iterm2"
		tell aSession
			set variable named "user.handoff_label" to labelText
			set name to labelText
		end tell
	end tell
end mark

-- Inside a tell block "tab" is one of iTerm2's, so the line is joined outside.
on describe(aSession, isSelected, inFront)
	tell application id "com.googlecode.iterm2"
		set facts to {unique id of aSession, tty of aSession, columns of aSession, rows of aSession}
		set titleText to name of aSession
	end tell
	set facts to facts & {isSelected, inFront, valueOf(aSession, "user.handoff_scope"), valueOf(aSession, "user.handoff_label"), valueOf(aSession, "jobName"), titleText}
	set joined to ""
	repeat with fact in facts
		set joined to joined & (fact as text) & tab
	end repeat
	return joined
end describe

on valueOf(aSession, variableName)
	try
		tell application id "com.googlecode.iterm2"
			tell aSession to set found to (variable named variableName)
		end tell
		if found is not missing value then return found as text
	end try
	return ""
end valueOf
