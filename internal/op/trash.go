package op

func trashRows() []Row {
	return []Row{}
}
