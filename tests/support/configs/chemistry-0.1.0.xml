<View>
  <Style>
    .lsf-htx-richtext{font-size:16px;line-height:4.2}
    .htx-highlight{border-radius:3px;box-shadow:inset 0 0 0 1px #1c64a3}
    .htx-highlight area{display:inline}
    .relations-overlay path{stroke-width:1.3px}
    .relations-overlay text{font-size:11px!important}
    .relations-overlay g:not(:has(text)) path{stroke:#e00000;stroke-width:3px;stroke-dasharray:5 4}
  </Style>
  <Relations choice="single">
    <Relation value="in" brat="CONTAINED"/>
    <Relation value="coref" brat="COREFERENCE"/>
    <Relation value="react" brat="REACTION_ASSOCIATED"/>
    <Relation value="transf" brat="TRANSFORMED"/>
    <Relation value="workup" brat="WORK_UP"/>
    <Relation value="+part"/>
  </Relations>
  <View style="position:sticky;top:0;z-index:200;background:var(--color-neutral-background)">
    <Labels name="label" toName="text">
      <Label value="ENTITY" background="#2b8cde" hotkey="1"/>
      <Label value="FRAGMENT" background="#f08c00" hotkey="2"/>
    </Labels>
  </View>
  <View style="padding:24px 40px 0">
    <Text name="text" value="$text" showLabels="false" granularity="symbol"/>
  </View>
</View>
