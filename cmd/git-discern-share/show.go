package main

import (
	"github.com/git-discern/git-discern/internal/cli/render"
	"github.com/git-discern/git-discern/internal/share"
)

// A row is a name, the word for its state, and what there is to add.
type row struct {
	style               render.Style
	state, name, detail string
}

// showRows cuts nothing, since the end of a detail is often its point.
func showRows(page *render.Page, rows []row) {
	width := 0
	for _, each := range rows {
		width = max(width, len(each.name))
	}
	for _, each := range rows {
		page.Line(each.style.Of("%-10s", each.state), render.Normal.Of("%-*s  ", width, each.name), render.Dim.Of("%s", each.detail))
	}
}

func showPush(page *render.Page, report share.PushReport) {
	pushed := "pushed"
	if report.DryRun {
		pushed = "push"
	}
	var rows []row
	for _, name := range report.Pushed {
		rows = append(rows, row{render.Green, pushed, name, ""})
	}
	for _, name := range report.Present {
		rows = append(rows, row{render.Cyan, "present", name, ""})
	}
	for _, kept := range report.Kept {
		rows = append(rows, row{render.Dim, "kept", kept.Name, kept.Reason})
	}
	showRows(page, rows)
}

func showStatus(page *render.Page, report share.StatusReport) {
	rows := []row{{render.Green, "signer", report.Key.Signer, report.Key.Fingerprint}}
	if report.Key.Signer == "" {
		rows = []row{{render.Yellow, "reader", "this clone", report.Key.Problem}}
	}
	for _, store := range report.Stores {
		switch {
		case store.Writable:
			rows = append(rows, row{render.Green, "writable", store.Name, store.Problem})
		case store.Reachable:
			rows = append(rows, row{render.Cyan, "readable", store.Name, store.Problem})
		default:
			rows = append(rows, row{render.Red, "failed", store.Name, store.Problem})
		}
	}
	showRows(page, rows)
	page.Blank()
	rows = nil
	for _, job := range report.Jobs {
		if job.Shared {
			rows = append(rows, row{render.Green, "shared", job.Name, "by " + job.SharedBy})
		} else {
			rows = append(rows, row{render.Yellow, "missing", job.Name, job.Reason})
		}
	}
	showRows(page, rows)
}
