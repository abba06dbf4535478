package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/daemon"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/store"
)

func withTokens(cmd *cobra.Command, work func(context.Context, daemon.TokenStore, []string) error) *cobra.Command {
	return inDataDir(cmd, func(dir string, args []string) error {
		tokens, err := daemon.OpenTokens(dir)
		if err != nil {
			return err
		}
		defer tokens.Close()
		return work(cmd.Context(), tokens, args)
	})
}

func tokensCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tokens", Aliases: []string{"token"}, Short: "List, add and remove a server's tokens, on its own machine", Args: cobra.NoArgs}
	add := &cobra.Command{Use: "add NAME", Aliases: []string{"create"}, Short: "Make a token, and print it this once", Args: arguments(1, 1)}
	remove := &cobra.Command{Use: "remove NAME", Short: "Revoke a token", Args: arguments(1, 1)}
	var role string
	choiceFlag(add, &role, "role", "", "what it may do", string(store.Viewer), string(store.Operator))
	cmd.AddCommand(
		withTokens(add, func(ctx context.Context, tokens daemon.TokenStore, args []string) error {
			secret, err := tokens.Add(ctx, store.Token{Name: args[0], Role: store.Role(role)})
			if err == nil {
				_, err = fmt.Fprintln(add.OutOrStdout(), secret)
			}
			return err
		}),
		withTokens(remove, func(ctx context.Context, tokens daemon.TokenStore, args []string) error {
			return tokens.Remove(ctx, args[0])
		}),
	)
	return withTokens(cmd, func(ctx context.Context, tokens daemon.TokenStore, _ []string) error {
		list, err := tokens.List(ctx)
		if err != nil {
			return err
		}
		page := view.NewPage(cmd.OutOrStdout())
		page.Tokens(list)
		return page.Flush()
	})
}
