<idea-plugin>
  <id>dev.turnback</id>
  <name>Turnback</name>
  <vendor>Turnback</vendor>
  <description>Undo for coding agents: a timeline of every tool call, rollback that keeps your own edits, and a new session from any checkpoint.</description>

  <depends>com.intellij.modules.platform</depends>
  <depends optional="true" config-file="dev.turnback-terminal.xml">org.jetbrains.plugins.terminal</depends>

  <extensions defaultExtensionNs="com.intellij">
    <projectService serviceImplementation="dev.turnback.ide.TurnbackProject"/>
    <postStartupActivity implementation="dev.turnback.ide.Startup"/>
    <toolWindow id="Turnback" anchor="right" icon="/icons/turnback.svg" factoryClass="dev.turnback.ide.TurnbackToolWindow"/>
    <statusBarWidgetFactory id="Turnback" implementation="dev.turnback.ide.StatusWidget"/>
    <statusBarWidgetFactory id="Turnback.UndoLastRun" implementation="dev.turnback.ide.UndoWidget"/>
    <applicationConfigurable id="dev.turnback.settings" parentId="tools" displayName="Turnback" instance="dev.turnback.ide.SettingsPage"/>
    <notificationGroup id="Turnback" displayType="BALLOON"/>
  </extensions>

  <actions>
    <group id="Turnback.Tools" text="Turnback" popup="true">
      <action id="Turnback.UndoLastRun" class="dev.turnback.ide.MenuActions$Flow" text="Undo Last Run">
        <keyboard-shortcut keymap="$default" first-keystroke="control alt SEMICOLON" second-keystroke="Z"/>
      </action>
      <action id="Turnback.GoBackToTime" class="dev.turnback.ide.MenuActions$Flow" text="Go Back to a Time…"/>
      <action id="Turnback.CreateCheckpoint" class="dev.turnback.ide.MenuActions$Flow" text="Create Checkpoint"/>
      <action id="Turnback.Redo" class="dev.turnback.ide.MenuActions$Flow" text="Undo Last Rollback"/>
      <separator/>
      <action id="Turnback.StartRecording" class="dev.turnback.ide.MenuActions$Flow" text="Start Recording"/>
      <action id="Turnback.StopRecording" class="dev.turnback.ide.MenuActions$Flow" text="Stop Recording"/>
      <action id="Turnback.FreeSpace" class="dev.turnback.ide.MenuActions$Flow" text="Free Space"/>
      <action id="Turnback.ForgetText" class="dev.turnback.ide.MenuActions$Flow" text="Forget a Piece of Text…"/>
      <add-to-group group-id="ToolsMenu" anchor="last"/>
    </group>
    <group id="Turnback.Editor" text="Turnback" popup="true" compact="true">
      <action id="Turnback.KeepHunks" class="dev.turnback.ide.MenuActions$HunkFlow" text="Keep Hunk">
        <keyboard-shortcut keymap="$default" first-keystroke="control alt SEMICOLON" second-keystroke="K"/>
      </action>
      <action id="Turnback.UndoHunks" class="dev.turnback.ide.MenuActions$HunkFlow" text="Undo Hunk">
        <keyboard-shortcut keymap="$default" first-keystroke="control alt SEMICOLON" second-keystroke="U"/>
      </action>
      <action id="Turnback.NextHunk" class="dev.turnback.ide.MenuActions$NextHunk" text="Go to Next Hunk">
        <keyboard-shortcut keymap="$default" first-keystroke="control alt SEMICOLON" second-keystroke="N"/>
      </action>
      <action id="Turnback.PreviousHunk" class="dev.turnback.ide.MenuActions$PreviousHunk" text="Go to Previous Hunk">
        <keyboard-shortcut keymap="$default" first-keystroke="control alt SEMICOLON" second-keystroke="P"/>
      </action>
      <separator/>
      <action id="Turnback.ExplainLine" class="dev.turnback.ide.MenuActions$ExplainLine" text="Who Wrote This Line?"/>
      <action id="Turnback.FileHistory" class="dev.turnback.ide.MenuActions$FileHistory" text="Show File History"/>
      <action id="Turnback.RestoreVersion" class="dev.turnback.ide.MenuActions$FileFlow" text="Restore a Version…"/>
      <action id="Turnback.ForgetFile" class="dev.turnback.ide.MenuActions$FileFlow" text="Forget File's Stored Versions"/>
      <add-to-group group-id="EditorPopupMenu" anchor="last"/>
    </group>
  </actions>
</idea-plugin>
