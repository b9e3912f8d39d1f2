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
		set windowIDs to (get id of every window)
	end tell
	repeat with windowItem in windowIDs
		set windowID to contents of windowItem
		set tabNumber to 0
		repeat with tabSessions in my sessionIDsIn(windowID)
			set tabNumber to tabNumber + 1
			repeat with sessionItem in tabSessions
				set sessionID to contents of sessionItem
				if verb is "list" then
					set listing to listing & my describe(my sessionByID(sessionID, tabNumber, windowID), sessionID is selectedID, inFront) & linefeed
				else if sessionID is (item 2 of argv) then
					if verb is "focus" then return my bringForward(sessionID, tabNumber, windowID)
					return my act(argv, my sessionByID(sessionID, tabNumber, windowID), sessionID is selectedID, inFront)
				end if
			end repeat
		end repeat
	end repeat
	if verb is "list" then return "ok" & linefeed & listing
	return "gone"
end run

-- Returns a list of session ids for each tab of a window, as plain text that no later change of order can affect.
on sessionIDsIn(windowID)
	set found to {}
	tell application id "com.googlecode.iterm2"
		repeat with tabNumber from 1 to (count of tabs of window id windowID)
			set end of found to (get unique id of every session of tab tabNumber of window id windowID)
		end repeat
	end tell
	return found
end sessionIDsIn

-- iTerm2 lists windows from front to back, so a position names another pane once the person switches windows.
-- Tabs have no ids. If one moves, it no longer holds a session with this id, and the call fails without acting.
on sessionByID(sessionID, tabNumber, windowID)
	tell application id "com.googlecode.iterm2"
		return a reference to (session id sessionID of tab tabNumber of window id windowID)
	end tell
end sessionByID

on bringForward(sessionID, tabNumber, windowID)
	set aSession to my sessionByID(sessionID, tabNumber, windowID)
	tell application id "com.googlecode.iterm2"
		tell aSession to select
		tell tab tabNumber of window id windowID to select
		tell window id windowID to select
		activate
	end tell
	return "ok" & linefeed
end bringForward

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
