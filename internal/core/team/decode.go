package team

import (
	"database/sql"
	"encoding/json"
	"slices"
	"sync"
	"time"
)

// maxDecoded bounds the memory that decoded takes in a process that runs for long.
const maxDecoded = 64

// decoded has the agents that this process has read, by their stored JSON. Most reads find an agent
// as it was before, and decoding costs several times as much as the query.
var decoded struct {
	sync.Mutex
	byJSON map[string]*Agent
}

func scanAgent(rows *sql.Rows) (*Agent, error) {
	var data string
	if err := rows.Scan(&data); err != nil {
		return nil, err
	}
	shared, err := decode(data)
	if err != nil {
		return nil, err
	}
	a := shared.clone()
	a.FollowClock(time.Now())
	return a, nil
}

// decode returns an agent that other callers get too, so it must not be changed.
func decode(data string) (*Agent, error) {
	decoded.Lock()
	defer decoded.Unlock()
	if a := decoded.byJSON[data]; a != nil {
		return a, nil
	}
	a := &Agent{}
	if err := json.Unmarshal([]byte(data), a); err != nil {
		return nil, err
	}
	// The stored JSON may have fields of a later version, so Save compares with what this version would write.
	var err error
	if a.stored, err = json.Marshal(a); err != nil {
		return nil, err
	}
	if decoded.byJSON == nil || len(decoded.byJSON) >= maxDecoded {
		decoded.byJSON = map[string]*Agent{}
	}
	decoded.byJSON[data] = a
	return a, nil
}

// clone returns a copy that shares no list with a.
func (a *Agent) clone() *Agent {
	c := *a
	c.Session.Args = slices.Clone(a.Session.Args)
	c.Session.Program = slices.Clone(a.Session.Program)
	c.Session.Env = slices.Clone(a.Session.Env)
	c.Session.StartMode.Args = slices.Clone(a.Session.StartMode.Args)
	c.Session.Duty.Allow = slices.Clone(a.Session.Duty.Allow)
	c.Ring.Pasted = slices.Clone(a.Ring.Pasted)
	c.Predecessors = slices.Clone(a.Predecessors)
	return &c
}
