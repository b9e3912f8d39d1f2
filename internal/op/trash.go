package op

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/trash"
)

func trashRows() []Row { return []Row{ListTrash, RestoreFromTrash, PickTrash, EmptyTrash} }

// TrashList is the trash's folder and its entries, oldest first.
type TrashList struct {
	Dir     string
	Entries []trash.Entry
}

// ListTrash lists what has been set aside.
var ListTrash = Op[None, TrashList]{
	Name: "trash list", Who: Everyone, Needs: NeedsHome,
	Do: func(_ context.Context, r *delivery.Request, _ None) (TrashList, error) {
		bin := trash.In(r.Home.Dir)
		entries, err := bin.List()
		return TrashList{Dir: bin.Dir, Entries: entries}, err
	},
}

// TrashRestoreOptions names an entry by the start of its id. An empty To is the folder that it came from.
type TrashRestoreOptions struct{ ID, To string }

// RestoreFromTrash moves an entry's files back, and overwrites nothing.
var RestoreFromTrash = Op[TrashRestoreOptions, trash.RestoreResult]{
	Name: "trash restore", Who: Everyone, Needs: NeedsHome,
	Do: func(_ context.Context, r *delivery.Request, options TrashRestoreOptions) (trash.RestoreResult, error) {
		bin := trash.In(r.Home.Dir)
		entry, err := bin.Find(options.ID)
		if err != nil {
			return trash.RestoreResult{}, err
		}
		return bin.Restore(entry, options.To)
	},
}

// PickTrash returns the entries that `trash empty` would delete for these ids, so that the person can be asked first.
var PickTrash = Op[[]string, []trash.Entry]{
	Name: "trash pick", Who: People, Refusal: onlyPeopleEmptyTrash, Needs: NeedsTeam,
	Do: func(_ context.Context, r *delivery.Request, ids []string) ([]trash.Entry, error) {
		return trash.In(r.Home.Dir).Pick(ids)
	},
}

// EmptyTrash deletes these entries for good.
var EmptyTrash = Op[[]trash.Entry, None]{
	Name: "trash empty", Who: People, Refusal: onlyPeopleEmptyTrash, Needs: NeedsTeam,
	Do: func(_ context.Context, r *delivery.Request, entries []trash.Entry) (None, error) {
		return None{}, trash.In(r.Home.Dir).Empty(entries)
	},
}

// onlyPeopleEmptyTrash is the refusal for agents, since the trash is what undoes their mistakes.
func onlyPeopleEmptyTrash() error {
	return fault.Refuse("only a person can empty the trash").WithHint("ask the user to run `handoff trash empty`")
}
